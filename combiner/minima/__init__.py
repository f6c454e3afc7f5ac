"""The search for all minima of chi2, and the shape of chi2 at each."""
