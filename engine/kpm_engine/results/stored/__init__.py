"""A fitted model as plain values, which outlasts the release that fitted it."""
