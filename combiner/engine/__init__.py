"""From a model to an instruction tape, and the solvers that run it."""
