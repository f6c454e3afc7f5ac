"""What all results share. A result's fields are the keys of its JSON, where what is not finite is null."""

import inspect
import json
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cache, wraps
from pathlib import Path
from typing import Annotated, Any, Literal, TypeAlias, TypeVar, get_args

import numpy as np

from combiner.arguments import option_text
from combiner.arrays import Floats, Ints
from combiner.atomic import write_output
from combiner.errors import input_error
from combiner.frozen import frozen
from combiner.notices import Notice, Remark, sort_notices
from combiner.output.blind import marking
from combiner.output.blocks import TextBlock, names_text
from combiner.output.html_blocks import Shown
from combiner.profiles.intervals import Interval
from combiner.version import __version__

RESULT_FORMAT = 1
_FLAGS = {"labels": "label", "colours": "colour", "nuisances": "nuisance"}


@dataclass(frozen=True)
class _AsList:
    """An array is a list in JSON. These are the arguments of pydantic's `PlainValidator` and `PlainSerializer`.

    They are made only when JSON is written or read, since pydantic is slow to import.
    """

    func: Callable[[Any], Any]
    json_schema_input_type: Any = Any
    return_type: Any = Any
    when_used: Literal["always"] = "always"

    def __get_pydantic_core_schema__(self, source: Any, schema_of: Any) -> Any:
        from pydantic import PlainSerializer, PlainValidator

        reading = PlainValidator(self.func, self.json_schema_input_type)
        writing = PlainSerializer(lambda array: array.tolist(), self.return_type, self.when_used)
        return schema_of.generate_schema(Annotated[source, reading, writing])


Array: TypeAlias = Annotated[Floats, _AsList(lambda values: np.array(values, dtype=float))]
Counts: TypeAlias = Annotated[Ints, _AsList(lambda values: np.array(values, dtype=int))]

AnyResult = TypeVar("AnyResult", bound="Result")


def _adapter(kind: Any) -> Any:
    from pydantic import TypeAdapter

    return TypeAdapter(kind)


json_adapter: Any = cache(_adapter)


def check_options(given: Iterable[str], known: Iterable[str], what: str) -> None:
    for key in set(given).difference(known):
        raise input_error(f"{option_text(key, flag=_FLAGS.get(key))} does not apply to {what}", "Leave it out")


def _checking_options(method: Callable[..., Any]) -> Callable[..., Any]:
    """A method that refuses the keywords that neither its signature nor the `TypedDict` of its `options` names."""

    @wraps(method)
    def checked(self: "Result", /, *arguments: Any, **keywords: Any) -> Any:
        known = dict(inspect.signature(method).parameters)
        if options := known.pop("options", None):
            known |= get_args(options.annotation)[0].__annotations__
        check_options(keywords, known, f"a result of the kind '{self.kind}'")
        return method(self, *arguments, **keywords)

    return checked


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
    auxiliary: tuple[str, ...] = ()

    def __init_subclass__(cls, summary: Callable[[Any], list[TextBlock]] | None = None) -> None:
        """`summary` gives a result's `blocks`. Every figure and data frame of a blind result says that it is blind."""
        if summary:
            cls._summary = summary  # type: ignore[method-assign,assignment]
        for name, member in list(vars(cls).items()):
            if callable(member) and name.startswith(("plot", "to_frame")):
                setattr(cls, name, marking(_checking_options(member)))

    def __post_init__(self) -> None:
        sort_notices(self)
        frozen(self)

    def blocks(self) -> list[TextBlock]:
        """Return the summary that is printed, as paragraphs and tables."""
        auxiliary = [names_text("Auxiliary inputs", self.auxiliary)] if self.auxiliary else []
        return [*self._summary(), *auxiliary, *self.remarks]

    def _summary(self) -> list[TextBlock]:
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
        return [*self.blocks(), *(f"Warning: {warning}" for warning in self.warnings)]


def stamped(result: AnyResult, source: Result) -> AnyResult:
    """A result with another's record of where it comes from. It keeps a title of its own, and stays a projection."""
    recorded = ("options", "seed", "digest", "asymmetric", "blind", "published_intervals", "auxiliary")
    return replace(
        result,
        title=result.title or source.title,
        label=source.label if result.title in ("", source.title) else result.label,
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
