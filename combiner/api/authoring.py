"""The methods of a combination that check and export its inputs."""

from combiner.api.base import Loaded


class Authoring(Loaded):
    """Part of `Combination`."""
