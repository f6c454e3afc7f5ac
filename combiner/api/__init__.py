"""What Python users hold: combinations, and results that can plot and save themselves."""
