"""What all results share. A result's fields are the keys of its JSON, where what is not finite is null."""

from dataclasses import dataclass, field, is_dataclass
from typing import Annotated, Any

import numpy as np
from pydantic import PlainSerializer, PlainValidator

from combiner.model.model import Model
from combiner.settings import Settings
from combiner.version import __version__

RESULT_FORMAT = 1


_AS_LIST = PlainSerializer(lambda array: array.tolist())
Array = Annotated[Any, PlainValidator(lambda values: np.array(values, dtype=float)), _AS_LIST]
Counts = Annotated[Any, PlainValidator(lambda values: np.array(values, dtype=int)), _AS_LIST]


@dataclass(frozen=True, kw_only=True, eq=False)
class Result:
    """`digest` fingerprints the inputs, and `asymmetric` is the rule for asymmetric errors, or None without any."""

    format: int = RESULT_FORMAT
    kind: str
    title: str
    warnings: tuple[str, ...] = ()
    version: str = __version__
    options: dict[str, Any] = field(default_factory=dict)
    seed: int
    digest: str
    asymmetric: str | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "warnings", tuple(dict.fromkeys(self.warnings)))
        _freeze(list(vars(self).values()))


def _freeze(value: Any) -> None:
    """Make every array in a result read-only."""
    if isinstance(value, np.ndarray):
        value.setflags(write=False)
    elif isinstance(value, dict) or is_dataclass(value):
        _freeze(list((value if isinstance(value, dict) else vars(value)).values()))
    elif isinstance(value, list | tuple):
        for item in value:
            _freeze(item)


def origin(model: Model, settings: Settings) -> dict[str, Any]:
    """The fields of `Result` that say where it comes from."""
    rule = model.rules
    fields = {"title": model.title, "seed": settings.seed, "digest": model.digest, "asymmetric": rule}
    return fields | {"options": {"starts": settings.starts}}


@dataclass(frozen=True)
class Region:
    """Marks a result as local: relative to the minimum `within` a region, `height` in chi2 above the global one."""

    within: dict[str, tuple[float, float]]
    height: float
