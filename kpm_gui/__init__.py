"""Provide the window. Nothing in this package is public."""
