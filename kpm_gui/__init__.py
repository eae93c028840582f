"""The window. Nothing here is public."""
