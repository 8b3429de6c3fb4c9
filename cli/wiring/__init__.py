"""Putting hooks, skills and launchers where the client finds them, and taking them out again."""
