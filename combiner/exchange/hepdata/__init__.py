"""Turning tables of a HEPData record into a measurement file."""
