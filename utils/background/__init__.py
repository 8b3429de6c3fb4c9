"""What the hooks about background work share."""
