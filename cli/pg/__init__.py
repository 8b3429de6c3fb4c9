"""Backing up the PostgreSQL store: the parts of `hookrack pg`."""
