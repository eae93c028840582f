"""The Labs workspace: white noise, and the stability of ridge regression."""
