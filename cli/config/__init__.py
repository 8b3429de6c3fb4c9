"""`hookrack config`, and changing the user's hookrack.json for other commands."""
