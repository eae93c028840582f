"""What Explore shows of a regression, in place of what it shows of classes."""
