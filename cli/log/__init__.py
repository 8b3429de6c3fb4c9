"""The parts of `hookrack log`."""
