"""What a person wants remembered: the stores that keep it, and the ranking that brings it back."""
