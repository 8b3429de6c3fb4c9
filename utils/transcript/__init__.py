"""Reading the client's session files. Start at `reader`."""
