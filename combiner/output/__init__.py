"""Results in; text, tables and figures out."""
