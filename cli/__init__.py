"""The `hookrack` command: one module per verb."""
