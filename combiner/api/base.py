"""What all methods of a combination share: the model, the settings, and the minima found so far."""

import json
import os
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any, TypeVar, Unpack

from combiner.analyses.projection import is_projected
from combiner.analyses.results import Result
from combiner.api.results import Presentable
from combiner.minima.search import Minima
from combiner.model.model import Model
from combiner.model.options import Options
from combiner.settings import Overrides, Settings

Shown = TypeVar("Shown", bound=Presentable)


class Loaded:
    """A model with the targets and options that it came from."""

    def __init__(self, model: Model, targets: Sequence[str], options: Options, settings: Settings) -> None:
        self.model = model
        self.targets = tuple(targets)
        self.options = options
        self.settings = settings
        self._searches: dict[tuple[int, int | None], Minima] = {}

    def __getstate__(self) -> dict[str, Any]:
        """The minima hold the compiled solver, so a copy searches for them again."""
        return vars(self) | {"_searches": {}}

    def _minima(self, **overrides: Unpack[Overrides]) -> Minima:
        """The minima, searched for once for each seed, with the settings of this call."""
        settings = replace(self.settings, **overrides)
        key = (settings.seed, settings.starts)
        if key not in self._searches:
            self._searches[key] = Minima(self.model, settings)
        minima = self._searches[key]
        minima.settings, minima.solver.threads = settings, settings.threads
        return minima

    def _present(self, kind: type[Shown], result: Result, **arguments: Any) -> Shown:
        """A result that can show itself, and that records all that was asked for."""
        asked = {"targets": self.targets, **asdict(self.options), **result.options, **arguments}
        if is_projected(self.model):
            asked["projected"] = True
        return kind.of(result, options=json.loads(json.dumps(asked, default=_jsonable)))


def several(items: Any) -> tuple[str, ...]:
    """One text or path, or several, as a tuple of texts."""
    return tuple(os.fspath(item) for item in ([items] if isinstance(items, str | os.PathLike) else items))


def _jsonable(value: Any) -> Any:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return value.tolist() if hasattr(value, "tolist") else list(value)
