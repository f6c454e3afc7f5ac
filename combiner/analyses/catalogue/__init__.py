"""Listing and describing files, and comparing them with what was published."""
