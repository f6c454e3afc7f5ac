"""The numba source of the solver. It is imported only to be compiled: see `combiner.engine.kernel_cache`."""
