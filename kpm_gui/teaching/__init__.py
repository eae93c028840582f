"""Provide the teaching tools: lessons, the presenter's view, and Play."""
