"""The terms of chi2 = -2 ln L. Nothing outside this package knows which kind of term it holds."""
