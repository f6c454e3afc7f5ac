"""Profiles of chi2 in one or two variables, and the intervals that they give."""
