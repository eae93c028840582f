"""Widgets that any workspace can use."""
