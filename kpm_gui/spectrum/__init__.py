"""The Spectrum workspace: empirical against true, and the bounds between them."""
