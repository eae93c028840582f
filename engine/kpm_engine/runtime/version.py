"""The release's number. The packaging reads it here too."""

__version__ = "0.3.0"
