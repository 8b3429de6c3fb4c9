"""The parts of `hookrack memory`."""
