"""Exchange with other programs: HEPData, HS3, Minuit and exported measurements."""
