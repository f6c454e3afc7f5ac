"""Families and tables, which are written out as plain entries before a declaration is validated."""
