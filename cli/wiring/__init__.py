"""Putting hooks, skills and launchers where Claude Code finds them, and taking them out again."""
