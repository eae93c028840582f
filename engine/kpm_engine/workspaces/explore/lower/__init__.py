"""The panels along the bottom: eigenfunctions, rows and classes."""
