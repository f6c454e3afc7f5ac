"""The keys of an entry. They are read off the signatures of the methods that it calls, so each option is one."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal, get_args, get_type_hints

from combiner.analyses.fit.figures import FIT_FIGURES
from combiner.api.plotting import FOREST_OPTIONS, YEAR_OPTIONS
from combiner.api.recipe.values import schema_of
from combiner.groups import grouped
from combiner.model.options import Options
from combiner.render.options import PlotKeywords
from combiner.settings import Overrides

ANALYSES = (
    *("scan", "fit", "table", "impact", "compatibility", "project", "predict", "limit", "coverage", "sample", "graph"),
)
WITHOUT_VARIABLE = ("fit", "table", "graph")
# The figures that set results side by side, with their options, and the analyses whose results they can show.
VIEWS = {"forest": FOREST_OPTIONS, "by_year": YEAR_OPTIONS}
COMPARABLE = ("scan", "fit", "limit", "sample")
FIGURE_FORMATS = ("pdf", "png", "svg")
TABLE_SUFFIXES = {"latex": "tex", "markdown": "md", "csv": "csv", "text": "txt", "bibtex": "bib"}
# Whoever runs a recipe decides these, and not its author.
NOT_FOR_FILES = ("unblind", "catalogues", "scheduler", "part", "jobs", "progress")

Types = dict[str, Any]

_ON_PAGE: Types = {"heading": str, "notes": str, "folded": bool, "optional": bool}


@dataclass(frozen=True)
class Keys:
    """The type of each key of one analysis, by where it goes.

    subject: that of the analysis's own key, as in `scan: gamma`.
    call: to the analysis. A change needs a new fit.
    looks: to the result's `plot` or `table`.
    model: to `load`.
    own: what the report itself reads.
    """

    subject: Any
    call: Types
    looks: Types
    model: Types
    own: Types

    @property
    def all(self) -> Types:
        return self.looks | self.call | self.model | self.own


@cache
def keys_of(methods: type, analysis: str, view: str | None = None) -> Keys:
    """`methods` is the class `Combination`, and `view` one of the `VIEWS`, if the figure is one of those."""
    method = getattr(methods, analysis)
    subject, call = _parameters(method)
    own = _ON_PAGE | {"target": Sequence[str], "format": _one_of(FIGURE_FORMATS)}
    if analysis == "table":
        of_fit = _parameters(methods.fit)[1]  # type: ignore[attr-defined]
        looks = {key: kind for key, kind in call.items() if key not in of_fit}
        call = {key: kind for key, kind in call.items() if key in of_fit}
        own["format"] = _one_of(TABLE_SUFFIXES)
    else:
        result = get_type_hints(method)["return"]
        plots = (_parameters(kind.plot, has_subject=False)[1] for kind in get_args(result) or [result])
        looks = {key: kind for own_keys in plots for key, kind in own_keys.items()}
    if analysis == "fit":
        subject, own["format"] = _one_of(["results", *FIT_FIGURES]), _one_of([*FIGURE_FORMATS, *TABLE_SUFFIXES])
    if analysis in ("fit", "table"):
        looks["show"] = subject
    if analysis in COMPARABLE:
        own |= {"compare": Sequence[str], **dict.fromkeys(VIEWS, bool)}
    if view:
        looks = {key: kind for key, kind in get_type_hints(PlotKeywords).items() if key in VIEWS[view]}
    return Keys(subject, _for_files(call), _for_files(looks), _for_files(get_type_hints(Options)), own)


def is_setting(key: str) -> bool:
    return key in Overrides.__optional_keys__


def _parameters(method: Callable[..., Any], has_subject: bool = True) -> tuple[Any, Types]:
    """The type of a method's first positional parameter, if it has one, and those of the keywords that it takes."""
    hints, subject, keywords = get_type_hints(method), None, Types()
    for place, (name, parameter) in enumerate(list(inspect.signature(method).parameters.items())[1:]):
        if parameter.kind is parameter.VAR_KEYWORD:
            keywords |= get_type_hints(get_args(hints[name])[0])
        elif has_subject and place == 0 and parameter.kind is not parameter.KEYWORD_ONLY:
            subject = hints[name]
        else:
            keywords[name] = hints[name]
    return subject, keywords


def _for_files(types: Types) -> Types:
    return {key: kind for key, kind in types.items() if key not in (*NOT_FOR_FILES, "ax")}


def _one_of(names: Any) -> Any:
    return Literal[tuple(names)]


def entry_schema(methods: type) -> dict[str, Any]:
    """The JSON Schema of one entry. A key that has one type wherever it occurs is described once."""
    schemas = {analysis: _key_schemas(methods, analysis) for analysis in ANALYSES}
    uses = grouped(item for own in schemas.values() for item in own.items())
    shared = {key: own[0] for key, own in uses.items() if all(schema == own[0] for schema in own)}
    choices = [
        {
            "required": [analysis],
            "propertyNames": {"enum": list(own)},
            "properties": {key: schema for key, schema in own.items() if key not in shared},
        }
        for analysis, own in schemas.items()
    ]
    return {"type": "object", "properties": shared, "anyOf": choices}


def _key_schemas(methods: type, analysis: str) -> dict[str, Any]:
    kind, views = keys_of(methods, analysis).subject, [*VIEWS, None] if analysis in COMPARABLE else [None]
    subject = schema_of(kind) if kind else {"const": True}
    if analysis in WITHOUT_VARIABLE:
        subject = {"anyOf": [subject, {"enum": [None, True, {}]}]}
    types = {key: own for view in views for key, own in keys_of(methods, analysis, view).all.items()}
    return {analysis: subject} | {key: schema_of(own | None) for key, own in types.items()}
