"""From plain data, in which every scalar is text, to a declaration or to all that is wrong with it."""

from collections.abc import Iterator, Sequence
from typing import Any, TypeVar

from pydantic import ValidationError

from combiner.errors import MOST_PROBLEMS, InputError, KeyPath, Problem, input_error, suggestion
from combiner.inputs.entry import Entry
from combiner.inputs.fields import BadValue
from combiner.inputs.origin import Origin
from combiner.inputs.recovery import patched
from combiner.inputs.schema import FORMAT, Declaration

# In one declaration, and in all those of a combination.
MOST_ENTRIES = {"observables": 10_000, "parameters": 5_000, "define": 10_000}
MOST_LISTED = 10_000

_EXPECTED = {
    "dict_type": "'key: value' entries",
    "model_type": "'key: value' entries",
    "list_type": "a list, such as [a, b]",
    "tuple_type": "a list, such as [a, b]",
    "string_type": "text",
    "bool_parsing": "true or false",
}

Kind = TypeVar("Kind", bound=Declaration)


class SchemaError(InputError):
    """Some entries are wrong. `rest` has stand-ins for them, and serves only to find the other problems."""

    rest: Declaration | None = None


def declare(schema: type[Kind], data: dict[str, Any], origin: Origin, name: str, found: Sequence[Problem] = ()) -> Kind:
    """Check data against a schema. `name` is the id unless the data state one, and `found` are problems met earlier."""
    _check_format(data, origin)
    _check_size(data, origin)
    problems = list(found)
    try:
        declaration = _validated(schema, data)
        if not problems:
            return declaration.placed(origin, declaration.id or name)
    except ValidationError as invalid:
        details = invalid.errors(include_url=False, include_input=False)[:MOST_PROBLEMS]
        problems += [_problem(detail, origin) for detail in details]
    error = SchemaError(*problems)
    if len(problems) < MOST_PROBLEMS and (rest := _recovered(schema, data)):
        error.rest = rest.placed(origin, rest.id or name)
    raise error


def _validated(schema: type[Kind], data: dict[str, Any]) -> Kind:
    sources = data.get("sources")
    named = isinstance(sources, list) and all(isinstance(source, str) for source in sources)
    context = {"sources": sources if named else (), "has_covariances": bool(data.get("covariances"))}
    return schema.model_validate(data, context=context)


def _recovered(schema: type[Kind], data: dict[str, Any]) -> Kind | None:
    for _ in range(4):
        try:
            return _validated(schema, data)
        except ValidationError as error:
            data = patched(data, error.errors(include_url=False), _known_keys())
    return None


def _check_size(data: dict[str, Any], origin: Origin) -> None:
    for key, most in MOST_ENTRIES.items():
        if isinstance(entries := data.get(key), dict) and len(entries) > most:
            raise input_error(f"'{key}' has more than {most:,} entries", "Combine fewer at once", origin.at(key))
    for key, entries in data.items():
        if isinstance(entries, list) and len(entries) > MOST_LISTED:
            raise input_error(f"'{key}' has more than {MOST_LISTED:,} entries", "Combine fewer at once", origin.at(key))


def _check_format(data: dict[str, Any], origin: Origin) -> None:
    stated = data.get("format")
    if isinstance(stated, str) and stated != str(FORMAT):
        cause = f"the file is in format {stated}, and this version of combiner reads format {FORMAT}"
        raise input_error(cause, "Upgrade combiner, or correct the number", origin.at("format"))


def _problem(detail: Any, origin: Origin) -> Problem:
    path = tuple(part for part in detail["loc"] if part != "[key]")
    reason = detail.get("ctx", {}).get("error")
    path += (reason.key,) if isinstance(reason, BadValue) and reason.key else ()
    # The cause names the entry, so only a line adds to it.
    return Problem(*_cause_and_remedy(detail, reason, path), origin.at(*path if origin.lines else ()), path)


def _cause_and_remedy(detail: Any, reason: Any, path: KeyPath) -> tuple[str, str]:
    keys = [part for part in path if isinstance(part, str)]
    entry, owner = ".".join(keys), f" in {'.'.join(keys[:-1])}" if keys[:-1] else ""
    if isinstance(reason, BadValue):
        return f"{entry}: {reason.cause}" if entry else reason.cause, reason.remedy
    if detail["type"] == "extra_forbidden":
        return f"unknown key '{keys[-1]}'{owner}", _remedy_for_key(keys)
    if detail["type"] == "missing" and isinstance(path[-1], str):
        return f"the key '{keys[-1]}' is missing or empty{owner}", "Add it"
    if detail["type"] == "dict_type" and entry in ("correlations", "covariances"):
        return f"{entry} must name the error source of each matrix", "Put it under 'stat:' or 'total:'"
    if detail["type"] in _EXPECTED:
        return f"{entry} must be {_EXPECTED[detail['type']]}", "Check its brackets and indentation"
    return f"{entry}: {detail['msg'][0].lower()}{detail['msg'][1:]}", "Correct the entry"


def _known_keys() -> set[str]:
    return {name for entry in _entry_classes(Entry) for name in entry.model_fields}


def _remedy_for_key(keys: list[str]) -> str:
    key, known = keys[-1], _known_keys()
    if keys[0] in ("correlations", "covariances") and len(keys) == 3:
        return "A matrix has the keys 'matrix' or 'file', 'percent: true' and 'labels'"
    if key in known:
        return "That key belongs elsewhere: check the indentation, and the kind of file"
    return suggestion(key, known, "Remove it")


def _entry_classes(base: type[Entry]) -> Iterator[type[Entry]]:
    for entry in base.__subclasses__():
        yield entry
        yield from _entry_classes(entry)
