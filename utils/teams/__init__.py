"""Agent teams: who is calling, what was asked for, and which messages have arrived."""
