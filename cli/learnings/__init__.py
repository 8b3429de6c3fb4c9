"""The parts of `hookrack learnings`."""
