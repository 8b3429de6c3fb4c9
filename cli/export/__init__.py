"""The parts of `hookrack export`."""
