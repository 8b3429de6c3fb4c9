"""Snapshots of a project's files, in a private git store under state, and restoring from them."""
