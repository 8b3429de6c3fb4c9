"""Judging how a turn ended, from its text alone."""
