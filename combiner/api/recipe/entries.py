"""Reading a recipe: each entry's name, its analysis, and its options with their types."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

from combiner.api.recipe.keys import (
    ANALYSES,
    COMPARABLE,
    FIGURE_FORMATS,
    NOT_FOR_FILES,
    TABLE_SUFFIXES,
    VIEWS,
    WITHOUT_VARIABLE,
    keys_of,
)
from combiner.api.recipe.values import converted
from combiner.arguments import in_recipe, option_text
from combiner.errors import InputError, Location, Problem, Problems, input_error, listed, suggestion
from combiner.inputs.fields import BadValue
from combiner.inputs.origin import Origin
from combiner.inputs.schema import CombinationDeclaration
from combiner.model.model import Model

Recipe: TypeAlias = Mapping[str, Mapping[str, Any]]

MOST_ENTRIES = 1_000

_NAME = re.compile(r"\w([\w.+ -]*[\w+-])?")
_MOST_NAME_BYTES = 120
# Windows takes these for devices, whatever their suffix.
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?")


@dataclass(frozen=True)
class Entry:
    """One entry of the recipe in `file`. `written` is as it was typed, and the rest is sorted as in `Keys`."""

    name: str
    file: CombinationDeclaration
    written: Any
    analysis: str = ""
    view: str | None = None
    subject: tuple[Any, ...] = ()
    call: dict[str, Any] = field(default_factory=dict)
    looks: dict[str, Any] = field(default_factory=dict)
    model: dict[str, Any] = field(default_factory=dict)
    own: dict[str, Any] = field(default_factory=dict)

    @property
    def is_table(self) -> bool:
        return self.analysis == "table" or self.looks.get("show") == "results"

    def at(self, *keys: str) -> Location:
        return replace(self.file.at("report", self.name, *keys), member=None)

    @contextmanager
    def located(self, *keys: str) -> Iterator[None]:
        """Give the problems of the block this entry's name and, unless they lie in another file, its line."""
        try:
            with in_recipe(self.file.origin.path is not None):
                yield
        except InputError as error:
            raise InputError(*(self._placed(problem, keys) for problem in error.problems)) from None

    def _placed(self, problem: Problem, keys: tuple[str, ...]) -> Problem:
        where = problem.where if problem.where and problem.where.line else self.at(*keys or self._named(problem.cause))
        cause = problem.cause if self.file.origin.lines is None else f"in the entry '{self.name}', {problem.cause}"
        return Problem(cause, problem.remedy, where)

    def _named(self, cause: str) -> list[str]:
        """The key that a message is about: it quotes the key or its value, or at least holds the value."""
        words = {key: [key, *_texts(value)] for key, value in self.written.items()}
        for pattern in ("'{}'", r"(?<![\w/]){}(?![\w/])"):
            found = [
                (len(word), key)
                for key, own in words.items()
                for word in own
                if word and re.search(pattern.format(re.escape(word)), cause)
            ]
            if found:
                return [max(found, key=lambda pair: pair[0])[1]]
        return []


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | Mapping):
        for item in [*value, *(value.values() if isinstance(value, Mapping) else ())]:
            yield from _texts(item)


def recipe_files(model: Model) -> list[CombinationDeclaration]:
    """The targets that have a recipe. That of an included file is about that file, and is not inherited."""
    return [file for file in model.selection.targets if isinstance(file, CombinationDeclaration) and file.report]


def as_file(recipe: Recipe) -> CombinationDeclaration:
    """A recipe that no file holds."""
    if not isinstance(recipe, Mapping) or not recipe or not all(isinstance(name, str) for name in recipe):
        raise input_error("a recipe must map names to entries", "Give one such as {'gamma': {'scan': 'gamma'}}")
    return CombinationDeclaration.model_construct(report=dict(recipe)).placed(Origin("the recipe"), "")


def read_entries(methods: type, files: list[CombinationDeclaration], problems: Problems) -> list[Entry]:
    """The entries that are well formed. What is wrong with the others is added to `problems`."""
    entries, taken = [], dict[str, Entry]()
    for file in files:
        if len(file.report) > MOST_ENTRIES:
            raise input_error(f"the report has more than {MOST_ENTRIES:,} entries", "Split it", file.at("report"))
        for name, written in file.report.items():
            entry = Entry(name, file, written)
            with problems.gathering():
                _check_name(entry, taken)
            with problems.gathering():
                entries.append(_read(methods, entry))
    return entries


def _check_name(entry: Entry, taken: dict[str, Entry]) -> None:
    """A name is that of files. Some file systems tell neither cases apart nor the ways to encode an accent."""
    name = unicodedata.normalize("NFC", entry.name).casefold()
    if not _NAME.fullmatch(name) or len(name.encode()) > _MOST_NAME_BYTES or _DEVICE.fullmatch(name):
        cause = f"'{entry.name[:60]}' cannot be the name of an entry, which is also that of its files"
        raise input_error(cause, "Use a short one of letters, digits, '_' and '-'", entry.at())
    if name in ("index", "index.html"):
        raise input_error(f"the name '{entry.name}' belongs to the report's page", "Choose another", entry.at())
    if (first := taken.setdefault(name, entry)) is not entry:
        cause = f"the entry '{entry.name}' would write the same files as '{first.name}' at {first.at()}"
        raise input_error(cause, "Rename one", entry.at())


def _read(methods: type, entry: Entry) -> Entry:
    analysis, written, problems = _analysis(entry), dict(entry.written), Problems()

    def read(key: str, kind: Any, anything: Any = str) -> Any:
        with problems.gathering(), entry.located(key):
            try:
                return converted(kind, written[key], anything)
            except BadValue as error:
                raise input_error(f"{key}: {error.cause}", error.remedy) from None
        return None

    views = [key for key in VIEWS if analysis in COMPARABLE and written.get(key) is not None and read(key, bool)]
    if len(views) > 1:
        problems.add(f"the entry '{entry.name}' asks for two figures, {listed(views)}", "Keep one", entry.at(views[1]))
    view = views[0] if views else "by_year" if analysis in COMPARABLE and written.get("years") else None
    keys, subject = keys_of(methods, analysis, view), tuple[Any, ...]()
    entry = replace(entry, call={}, looks={}, model={}, own={}, analysis=analysis, view=view)
    is_bare = written[analysis] in (None, {}, []) or str(written[analysis]).lower() in ("true", "yes")
    if analysis not in WITHOUT_VARIABLE:
        subject = (read(analysis, keys.subject),)
    elif not is_bare:
        with problems.gathering(), entry.located(analysis):
            if analysis == "graph" or isinstance(written[analysis], Mapping):
                raise input_error(f"'{analysis}' holds no options", f"Write them beside it: {{{analysis}: true, ...}}")
            if view or written.get("show") not in (None, written[analysis]):
                raise input_error(f"'{analysis}' and another key both say what to show", f"Write '{analysis}: true'")
            entry.looks["show"] = read(analysis, keys.subject)
    for key in (key for key in written if key != analysis):
        if key not in keys.all:
            with problems.gathering(), entry.located(key):
                raise input_error(f"unknown key '{key}' for {analysis}", _remedy(methods, analysis, str(key), keys.all))
        elif written[key] is not None:
            part = next(part for part in ("own", "model", "call", "looks") if key in getattr(keys, part))
            getattr(entry, part)[key] = read(key, keys.all[key], float if part == "call" else str)
    problems.raise_any()
    _check_format(entry)
    return replace(entry, subject=subject)


def _analysis(entry: Entry) -> str:
    keys = list(map(str, entry.written)) if isinstance(entry.written, Mapping) else []
    named = [key for key in keys if key in ANALYSES]
    if len(named) > 1:
        cause = f"the entry '{entry.name}' names {len(named)} analyses, {listed(named)}"
        raise input_error(cause, "Give each an entry of its own", entry.at(named[1]))
    if not named:
        remedy = f"Start it as in {{scan: gamma}}, with one of {listed(ANALYSES)}"
        remedy = suggestion(keys[0], ANALYSES, remedy) if keys else remedy
        raise input_error(f"the entry '{entry.name}' names no analysis", remedy, entry.at(*keys[:1]))
    return named[0]


def _remedy(methods: type, analysis: str, key: str, known: Mapping[str, Any]) -> str:
    if key in NOT_FOR_FILES:
        with in_recipe(False):
            return f"That is up to whoever makes the report: remove it, and see {option_text(key)}"
    if key in ("var", "variable", "observable") and analysis not in WITHOUT_VARIABLE:
        return f"Write it as '{analysis}: NAME'"
    if key in keys_of(methods, analysis).looks:
        return "Results side by side have no use for it: remove it"
    if analysis in COMPARABLE and (views := [view for view, options in VIEWS.items() if key in options]):
        return f"It needs '{views[0]}: true'"
    meant = [f"{key}s"] if f"{key}s" in known else known
    return suggestion(key, meant, f"Use the name that an option of {analysis} has in Python")


def _check_format(entry: Entry) -> None:
    form = entry.own.get("format")
    with entry.located("format"):
        if form and form not in (known := TABLE_SUFFIXES if entry.is_table else FIGURE_FORMATS):
            what = "table" if entry.is_table else "figure"
            raise input_error(f"a {what} cannot be written as {form}", f"Choose from {listed(known)}")
        if form == "bibtex" and entry.looks.get("show") != "references":
            raise input_error("only the references can be written as BibTeX", "Write 'table: references'")
