"""The methods of a combination that take it apart."""

from combiner.api.base import Loaded


class Diagnostics(Loaded):
    """Part of `Combination`."""
