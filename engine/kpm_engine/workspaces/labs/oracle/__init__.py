"""Test Theorem 6.2.1, the oracle inequality, on a law whose margin is known."""
