"""The curve on which D is chosen, and the verdict on that choice."""
