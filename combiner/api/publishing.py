"""The methods of a combination that make material for a paper."""

from combiner.api.base import Loaded


class Publishing(Loaded):
    """Part of `Combination`."""
