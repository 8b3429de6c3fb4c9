"""Reading Claude Code's session files. Start at `reader`."""
