"""The package version."""

__version__ = "3.0.0"
