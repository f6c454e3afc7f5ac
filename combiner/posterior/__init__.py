"""The Bayesian posterior: its priors, its Markov chains, and the marginal densities of their draws."""
