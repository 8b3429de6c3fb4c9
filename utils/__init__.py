"""What hooks share. Standard library only."""
