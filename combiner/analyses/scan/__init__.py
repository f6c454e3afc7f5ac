"""Scans in one and two variables."""
