"""The best fit."""
