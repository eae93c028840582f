"""Choosing the dimension D from the curve of risk against D."""
