"""Reading and validating YAML files, and finding them in catalogues."""
