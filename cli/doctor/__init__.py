"""The parts of `hookrack doctor`."""
