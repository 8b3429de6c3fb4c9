"""The security guard: it follows a command without running it, and notes what would be lost."""
