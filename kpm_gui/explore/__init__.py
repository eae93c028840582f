"""Provide the Explore workspace."""
