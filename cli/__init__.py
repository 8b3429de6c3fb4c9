"""The `hookrack` command: one module or package per verb."""
