"""The plots of the Explore workspace."""
