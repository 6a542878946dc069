"""Gambles, choices, and their model-free properties."""
