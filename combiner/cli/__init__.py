"""The commands: the only layer that prints or exits."""
