"""From declarations to a model: observables, covariance, parameters and theory."""
