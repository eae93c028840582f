"""Scenes, which hold all the user's settings as one value, and their files and lessons."""
