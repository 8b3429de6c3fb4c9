"""What happens as a session starts: syncing the config folder, and fitting it to this machine."""
