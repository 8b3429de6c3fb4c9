"""Spotting lessons in what a person types, and the queue in which they wait for review."""
