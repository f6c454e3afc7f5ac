"""A recipe: entries that each name a method of `Combination`. They are read, checked, and then run."""
