"""`hookrack rules`: listing, testing, trying and switching the user's own rules."""
