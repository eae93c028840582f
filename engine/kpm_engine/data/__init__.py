"""Points to learn from: how files are read, what their columns mean, and where points come from."""
