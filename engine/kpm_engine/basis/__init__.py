"""Kernels and their eigenfunctions, under a sample or under a known distribution."""
