"""Compute true spectra, how far a sample's spectrum lies from them, and the bounds on that."""
