"""The examples in docstrings run. They may use `combiner`, and the `combination` that `Combination` introduces."""

import doctest
import inspect
from importlib import import_module

import pytest
from helpers import ROOT

import combiner

MODULES = [
    ".".join(path.relative_to(ROOT).with_suffix("").parts)
    for path in sorted((ROOT / "combiner").rglob("*.py"))
    if ">>> " in path.read_text("utf-8")
]


@pytest.mark.parametrize("name", MODULES)
def test_the_examples_give_what_they_show(name, loaded, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    known = {"combiner": combiner, "combination": loaded("belle_multibody_2019")}
    outcome = doctest.testmod(import_module(name), extraglobs=known)
    assert outcome.attempted > 0
    assert outcome.failed == 0


def test_every_public_function_and_every_method_of_a_combination_has_an_example():
    public = {name: getattr(combiner, name) for name in combiner.__all__} | vars(combiner.Combination)
    functions = {name: value for name, value in public.items() if inspect.isfunction(value) and name[0] != "_"}
    assert [name for name, function in functions.items() if ">>> " not in (function.__doc__ or "")] == []
