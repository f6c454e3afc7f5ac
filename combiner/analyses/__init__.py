"""What users ask of a combination. Each module holds one analysis and its frozen result."""
