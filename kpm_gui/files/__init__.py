"""Open and save tables, scenes, figures and predictions."""
