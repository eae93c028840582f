"""What is done with a finished fit."""
