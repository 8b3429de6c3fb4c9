"""Additive, redacted backups of ~/.claude/projects, to a folder or to a private Hub dataset."""
