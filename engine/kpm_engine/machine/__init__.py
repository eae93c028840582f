"""The two methods, and what they are made of."""
