"""The Bayesian cross-check."""
