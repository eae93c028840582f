"""What comes in and goes out: tables, scenes, figures and predictions."""
