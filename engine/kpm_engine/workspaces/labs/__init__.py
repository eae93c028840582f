"""From the settings of the Labs workspace to its snapshots."""
