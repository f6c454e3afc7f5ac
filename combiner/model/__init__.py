"""From validated files to a model: observables, covariance, parameters and theory."""
