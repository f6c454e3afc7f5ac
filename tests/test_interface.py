"""What a release offered, later ones keep: names, arguments, options, ids, keys, results and stores.

At a release, `python tests/test_interface.py` adds what is new to `data/interface.txt`. `data/release_1/` was written
by version 1.0.0 and is never made again.
"""

import dataclasses
import inspect
import json
import shutil
import typing
from pathlib import Path

import pytest
from helpers import holds

import combiner
from combiner.analyses.saved import result_classes
from combiner.cli.main import cli
from combiner.inputs.catalogue import Catalogue
from combiner.inputs.schema import FOLDERS

DATA = Path(__file__).parent / "data"
PINNED, RELEASE = DATA / "interface.txt", DATA / "release_1"


def arguments(name, function):
    yield name
    for place, argument in enumerate(inspect.signature(function).parameters.values()):
        position = f" at {place}" if argument.kind is argument.POSITIONAL_OR_KEYWORD else ""
        if argument.name not in ("self", "cls"):
            yield f"{name}({argument.name}{position})"
        if argument.kind is argument.VAR_KEYWORD:
            yield from (f"{name}({key})" for key in typed_keywords(function, argument.annotation))


def typed_keywords(function, annotation):
    """The keys of the `TypedDict` in `**keywords: Unpack[...]`."""
    if isinstance(annotation, str):
        annotation = eval(annotation, inspect.unwrap(function).__globals__)
    return [key for kind in typing.get_args(annotation) for key in kind.__optional_keys__]


def keys(name, kind):
    if dataclasses.is_dataclass(kind):
        for field in dataclasses.fields(kind):
            yield f"{name}.{field.name}"
            yield from keys(f"{name}.{field.name}", field.type)
    for inner in typing.get_args(kind):
        yield from keys(name, inner)


def interface():
    for name in combiner.__all__:
        thing = getattr(combiner, name)
        yield from arguments(f"python {name}", thing) if inspect.isfunction(thing) else [f"python {name}"]
        for member, value in inspect.getmembers(thing) if inspect.isclass(thing) else ():
            if not member.startswith("_") and member != "of" and isinstance(value, property):
                yield f"python {name}.{member}"
            elif not member.startswith("_") and inspect.isfunction(value):
                yield from arguments(f"python {name}.{member}", value)
        if dataclasses.is_dataclass(thing):
            yield from (f"python {name}.{field.name}" for field in dataclasses.fields(thing))
    yield from arguments("python Measurement.__init__", combiner.Measurement.__init__)
    yield from arguments("python Likelihood.__call__", combiner.Likelihood.__call__)
    likelihood = combiner.load(RELEASE / "mode.yaml").likelihood()
    yield from (f"python Likelihood.{name}" for name in dir(likelihood) if name[0] != "_")
    for name, command in cli.commands.items():
        yield f"command {name}"
        yield from (f"command {name} {flag}" for option in command.params for flag in option.opts if flag[0] == "-")
        for option in command.params:
            yield from (f"command {name} {option.opts[-1]} {value}" for value in getattr(option.type, "choices", ()))
    for name, entry in combiner.json_schema()["$defs"].items():
        yield from (f"yaml {name}.{key}" for key in entry.get("properties", ()))
    for name, kind in result_classes().items():
        yield from keys(f"json {name}", kind)
    for kind in FOLDERS:
        for document in Catalogue().declarations(kind):
            names = (document.id, *getattr(document, "aliases", ()))
            yield from (f"{kind} {name}" for name in names)
            yield from (f"parameter {name}" for name in document.parameters)
            if kind == "parameterisation":
                yield from (f"definition {document.id} {key}" for key in (*document.define, *document.groups))


def test_nothing_that_was_released_is_lost():
    assert sorted(set(PINNED.read_text("utf-8").splitlines()) - set(interface())) == []


@pytest.mark.parametrize("path", sorted(RELEASE.glob("*.json")), ids=lambda path: path.name)
def test_a_released_result_opens_whole(path):
    result = combiner.load_result(path)
    assert holds(result.to_dict(), json.loads(path.read_text("utf-8")))
    assert result.title in str(result)
    assert not hasattr(result, "plot") or result.plot().axes


def test_a_released_store_is_used_and_its_toys_are_the_ones_thrown_today(tmp_path):
    store = shutil.copytree(RELEASE / "store", tmp_path / "store")
    before, saved = sorted(store.rglob("*")), combiner.load_result(RELEASE / "scan.json")
    with pytest.raises(combiner.InputError, match="add asymmetric='mean'"):
        combiner.load(RELEASE / "mode.yaml").scan("phi", at=[10], toys=300, seed=1, store=store)
    combination = combiner.load(RELEASE / "mode.yaml", asymmetric="mean")
    scan = combination.scan("phi", at=[10, 40, 70], toys=300, seed=1, store=store)
    assert sorted(store.rglob("*")) == before
    assert scan.plugin.histogram.tolist() == saved.plugin.histogram.tolist()
    assert scan.delta_chi2 == pytest.approx(saved.delta_chi2, abs=1e-6)
    fresh = combination.scan("phi", at=[10, 40, 70], toys=300, seed=1)
    assert fresh.plugin.p_value == pytest.approx(saved.plugin.p_value, abs=1.5 / 300)


if __name__ == "__main__":
    known = PINNED.read_text("utf-8").splitlines() if PINNED.exists() else []
    PINNED.write_text("".join(f"{line}\n" for line in sorted({*known, *interface()})), "utf-8")
