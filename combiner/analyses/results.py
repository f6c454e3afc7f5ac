"""What all results share. A result's fields are the keys of its JSON, where what is not finite is null."""

import inspect
import json
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cache, wraps
from pathlib import Path
from typing import Annotated, Any, TypeAlias, TypeVar, cast, get_args

import numpy as np
from pydantic import PlainSerializer, PlainValidator, TypeAdapter

from combiner.arguments import option_text
from combiner.arrays import Floats, Ints
from combiner.atomic import write_output
from combiner.errors import input_error
from combiner.frozen import frozen
from combiner.notices import Notice, Remark, sort_notices
from combiner.profiles.intervals import Interval
from combiner.render.blind import mark_figure
from combiner.render.blocks import TextBlock, names_text
from combiner.render.html_blocks import Shown
from combiner.render.lazy import Figure
from combiner.version import __version__

RESULT_FORMAT = 1
_FLAGS = {"labels": "label", "colours": "colour", "nuisances": "nuisance", "years": "year", "units": "unit"}


_AS_LIST = PlainSerializer(lambda array: array.tolist())
Array: TypeAlias = Annotated[Floats, PlainValidator(lambda values: np.array(values, dtype=float)), _AS_LIST]
Counts: TypeAlias = Annotated[Ints, PlainValidator(lambda values: np.array(values, dtype=int)), _AS_LIST]

AnyResult = TypeVar("AnyResult", bound="Result")
Method = TypeVar("Method", bound=Callable[..., Figure])


json_adapter: Any = cache(TypeAdapter)


def check_options(given: Iterable[str], known: Iterable[str], what: str) -> None:
    for key in set(given).difference(known):
        raise input_error(f"{option_text(key, flag=_FLAGS.get(key))} does not apply to {what}", "Leave it out")


def figure_method(method: Method) -> Method:
    """Make a result's method refuse the options that its signature does not name, and mark a blind figure."""
    signature = inspect.signature(method)
    known = {*signature.parameters, *get_args(signature.parameters["options"].annotation)[0].__annotations__}

    @wraps(method)
    def draw(self: "Result", /, *arguments: Any, **keywords: Any) -> Figure:
        check_options(keywords, known - {"options"}, f"a result of the kind '{self.kind}'")
        figure = method(self, *arguments, **keywords)
        mark_figure(figure, self.blind, signature.bind(self, *arguments, **keywords).arguments.get("ax"))
        return figure

    return cast(Method, draw)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Result(Shown):
    """The base of all results. A result cannot be changed. It can be printed, and saved as JSON.

    format: the version of the JSON format.
    kind: the kind of result, such as `fit` or `scan`.
    title: the title of the targets.
    label: a short name for legends, with mathematics between dollar signs, if the targets give one.
    warnings: the warnings. Each is a `Notice`, which is a string with a `code`.
    warning_codes: the codes of the warnings, for the JSON.
    remarks: facts about the result that call for no action. They are printed with it.
    is_valid: False if a warning says that the result cannot be trusted. A command then exits with status 1.
    version: the version of combiner that made the result.
    options: the targets and keywords that were asked for.
    seed: the random seed.
    digest: a checksum of the inputs' numbers and theory.
    asymmetric: the rule for asymmetric errors, or None if no error is asymmetric.
    is_projection: whether the result is based on Asimov data, and not on the measured values.
    blind: the parameters that are shifted by a hidden offset, each with a tag that is equal for equal offsets.
    published_intervals: the published results that a single target records, unless options changed that target.
    year: that of the newest measurement, apart from auxiliary ones, if they all state theirs.
    auxiliary: for a subset, the measurements or observables that it holds beside the selected ones.
    """

    format: int = RESULT_FORMAT
    kind: str
    title: str = ""
    label: str | None = None
    warnings: tuple[Notice, ...] = ()
    warning_codes: tuple[str, ...] = ()
    remarks: tuple[str, ...] = ()
    is_valid: bool = True
    version: str = __version__
    options: dict[str, Any] = field(default_factory=dict)
    seed: int = 0
    digest: str = ""
    asymmetric: str | None = None
    is_projection: bool = False
    blind: dict[str, str] = field(default_factory=dict)
    published_intervals: dict[str, Interval] = field(default_factory=dict)
    year: int | None = None
    auxiliary: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        sort_notices(self)
        frozen(self)

    def _text(self) -> list[TextBlock]:
        """What is particular to this kind of result, as paragraphs and tables."""
        raise NotImplementedError

    def to_json(self) -> str:
        """Return the result as strict JSON, in which what is not finite is null.

        >>> '"kind":"fit"' in combination.fit().to_json()
        True
        """
        return json_adapter(type(self)).dump_json(self).decode()

    def to_dict(self) -> dict[str, Any]:
        """Return the JSON as plain dicts and lists, which may be changed.

        >>> combination.fit().to_dict()["parameters"]["gamma"]["unit"]
        'deg'
        """
        return json.loads(self.to_json())

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the JSON that `load_result` opens. Raises `InputError` if the file cannot be written.

        >>> combination.fit().save("fit.json")
        """
        write_output(path, self.to_json() + "\n")

    def _blocks(self) -> list[TextBlock]:
        return [*printed(self), *(f"Warning: {warning}" for warning in self.warnings)]


def printed(result: Result) -> list[TextBlock]:
    """All that a command prints of a result, but for its warnings."""
    auxiliary = [names_text("Auxiliary inputs", result.auxiliary)] if result.auxiliary else []
    return [*result._text(), *auxiliary, *result.remarks]


def stamped(result: AnyResult, source: Result) -> AnyResult:
    """A result with another's record of where it comes from. It keeps a title of its own, and stays a projection."""
    recorded = ("options", "seed", "digest", "asymmetric", "published_intervals", "year", "auxiliary")
    return replace(
        result,
        title=result.title or source.title,
        label=source.label if result.title in ("", source.title) else result.label,
        blind=result.blind | source.blind,
        is_projection=result.is_projection or source.is_projection,
        **{name: getattr(source, name) for name in recorded},
    )


@dataclass(frozen=True)
class Region:
    """The region of a local result, whose delta chi2 is measured from the minimum inside that region.

    within: the lower and upper end for each restricted parameter.
    height: how far that minimum lies above the global one, in chi2.
    """

    within: dict[str, tuple[float, float]]
    height: float


@dataclass(frozen=True)
class Written:
    """A file that was written. It can be used as a path.

    path: where the file is.
    summary: a sentence on what it contains.
    warnings: what may make it wrong, with what to do about it.
    remarks: facts about it that call for no action.
    """

    path: Path
    summary: str
    warnings: tuple[Notice, ...] = ()
    remarks: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        notices = dict.fromkeys(self.warnings)
        remarks = (*self.remarks, *(str(notice) for notice in notices if isinstance(notice, Remark)))
        vars(self).update(warnings=tuple(n for n in notices if not isinstance(n, Remark)), remarks=remarks)

    def __fspath__(self) -> str:
        return os.fspath(self.path)

    def __repr__(self) -> str:
        return "\n".join([self.summary, *self.remarks, *(f"Warning: {warning}" for warning in self.warnings)])
