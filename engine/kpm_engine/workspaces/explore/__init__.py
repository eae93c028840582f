"""From the settings of the Explore workspace to its snapshots."""
