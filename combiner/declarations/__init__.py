"""What measurements, combinations and parameterisations say, as checked values. YAML and Python both produce them."""
