"""What each family of programs does, as far as the guard cares. A handler returns its output."""
