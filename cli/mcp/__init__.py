"""The parts of `hookrack mcp`."""
