"""From YAML files to declarations, and finding the files in catalogues."""
