"""Stores that need a package. Hooks run them as scripts."""
