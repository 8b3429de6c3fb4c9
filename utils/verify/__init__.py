"""Running the project's own check when a turn ends."""
