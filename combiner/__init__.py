"""Combine particle-physics measurements from YAML files with a profile likelihood.

    combination = combiner.load("belle_lhcb")
    combination.scan("gamma").plot()

The names are imported on first use, so that the command line starts quickly.
"""

import gc
import sys
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from combiner.errors import CombinerError as CombinerError
from combiner.errors import FitError as FitError
from combiner.errors import InputError as InputError
from combiner.notices import CombinerWarning as CombinerWarning
from combiner.version import __version__ as __version__

if TYPE_CHECKING:
    from combiner.api.public import *  # noqa: F403
else:

    def _public() -> Any:
        """Imports make many objects that stay. Looking for garbage among them would take a fifth of a small scan."""
        if not gc.isenabled() or "combiner.api.public" in sys.modules:
            return import_module("combiner.api.public")
        gc.disable()
        try:
            return import_module("combiner.api.public")
        finally:
            if not gc.get_freeze_count():  # this pair moves them to the oldest generation unseen
                gc.freeze()
                gc.unfreeze()
            gc.enable()

    # Hidden from type checkers, which would otherwise accept any name.
    def __getattr__(name: str) -> Any:
        if name == "__all__":
            offered = [name for name in vars(_public()) if not name.startswith("_")]
            return sorted(["CombinerError", "CombinerWarning", "FitError", "InputError", "__version__", *offered])
        if not name.startswith("_") and find_spec(f"combiner.{name}") is None:
            public = _public()
            if hasattr(public, name):
                return getattr(public, name)
        raise AttributeError(f"module 'combiner' has no attribute '{name}'")

    def __dir__() -> list[str]:
        return __getattr__("__all__")
