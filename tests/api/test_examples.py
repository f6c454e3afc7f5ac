"""The examples in docstrings run. They may use `combiner`, and the `combination` that `Combination` introduces."""

import doctest
import inspect
from importlib import import_module

import pytest
from helpers import ROOT

import combiner
from combiner.analyses.saved import result_classes

MODULES = [
    ".".join(path.relative_to(ROOT).with_suffix("").parts)
    for path in sorted((ROOT / "combiner").rglob("*.py"))
    if ">>> " in path.read_text("utf-8")
]


class Remembering:
    """A combination that runs an analysis once for all the examples that ask for the same. Results are immutable."""

    def __init__(self, combination):
        self._combination, self._results = combination, {}

    def __getattr__(self, name):
        def method(*arguments, **keywords):
            if (call := repr((name, arguments, keywords))) in self._results:
                return self._results[call]
            result = found(*arguments, **keywords)
            if isinstance(result, combiner.Result) and not name.startswith("export") and "store" not in keywords:
                self._results[call] = result
            return result

        return method if callable(found := getattr(self._combination, name)) else found


@pytest.fixture(scope="module")
def combination(loaded):
    return Remembering(loaded("belle_multibody_2019"))


@pytest.mark.slow
@pytest.mark.parametrize("name", MODULES)
def test_the_examples_give_what_they_show(name, combination, tmp_path, monkeypatch, few_pixels):
    monkeypatch.chdir(tmp_path)
    known = {"combiner": combiner, "combination": combination}
    outcome = doctest.testmod(import_module(name), extraglobs=known)
    assert outcome.attempted > 0
    assert outcome.failed == 0


def test_every_public_function_and_every_method_of_a_combination_or_a_result_has_an_example():
    public = {name: getattr(combiner, name) for name in combiner.__all__}
    for kind in (combiner.Combination, combiner.Measurement, combiner.Result, *result_classes().values()):
        public |= {f"{kind.__name__}.{name}": value for name, value in vars(kind).items() if name != "blocks"}
    functions = {name: value for name, value in public.items() if inspect.isfunction(value) and "._" not in name}
    assert [name for name, function in functions.items() if ">>> " not in (function.__doc__ or "")] == []
