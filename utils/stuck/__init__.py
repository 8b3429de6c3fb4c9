"""Noticing that one command keeps failing."""
