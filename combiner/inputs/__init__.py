"""Reading inputs: from YAML, tables and Python to validated declarations."""
