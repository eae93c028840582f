"""The Benchmarks workspace: many splits, and the thesis's tables."""
