"""`hookrack undo`."""
