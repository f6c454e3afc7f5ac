"""Pseudo-experiments: throwing and fitting them, keeping them, and the intervals that they give."""
