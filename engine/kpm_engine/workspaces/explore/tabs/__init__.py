"""The studies that open from a tab."""
