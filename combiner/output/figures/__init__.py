"""Matplotlib figures of results. None needs a LaTeX installation or a display."""
