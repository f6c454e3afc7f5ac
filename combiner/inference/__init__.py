"""Minima, profiles, intervals and toys. Results are frozen, and progress is a callback."""
