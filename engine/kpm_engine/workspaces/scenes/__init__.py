"""All that the user has set, as one value, and the file that keeps it."""
