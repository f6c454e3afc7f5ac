"""How a fit's time and memory grow, on copies of `belle_lhcb` that share only a few parameters."""

import json
import re
import tempfile
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path

import yaml

import combiner
from benchmarks.commands import measure

SHARED = {"gamma", "x_D", "y_D"}


def write_copies(folder: Path, copies: int) -> Path:
    """Each copy is one measurement with all of `belle_lhcb`, under new names for all but the shared parameters.

    So the global minimum is known: every copy at the original's, with chi2 as many times larger as there are copies.
    No parameter keeps its `start`, which would give that minimum away.
    """
    model = combiner.load("belle_lhcb").model
    theory = model.theory
    keys = theory.definitions_behind(observable.theory.expression for observable in model.observables)
    for copy in range(copies):
        names = {name: name if name in SHARED else f"{name}_c{copy}" for name in model.columns}
        names |= {key: re.sub(r"\W", "_", f"{key}_c{copy}") for key in keys}
        content = {
            "parameters": {names[p.name]: _declaration(p) for p in model.free},
            "define": {
                _signature(names[key], theory.scope.definitions[key].arguments): _text(theory.bodies[key], names)
                for key in keys
            },
            "observables": {
                f"o{index}": {"value": o.value, "theory": _text(o.theory.expression, names)}
                | ({"unit": o.unit} if o.unit else {})
                for index, o in enumerate(model.observables)
            },
            "covariances": {"total": [row[index:] for index, row in enumerate(model.covariance().tolist())]},
        }
        unused = {name: {} for name in model.parameters if name not in model.columns}
        content["parameters"] |= unused
        (folder / f"copy{copy}.yaml").write_text(
            yaml.dump(content, default_flow_style=None, sort_keys=False, width=10**6)
        )
    path = folder / "copies.yaml"
    ids = [f"copy{copy}" for copy in range(copies)]
    pairs = [list(pair) for pair in combinations(ids, 2)]
    path.write_text(yaml.dump({"measurements": [f"{name}.yaml" for name in ids], "allow_overlap": pairs}))
    return path


def _declaration(parameter) -> dict[str, object]:
    limits = [None if abs(end) == float("inf") else end for end in parameter.limits]
    return {
        "range": parameter.range and list(parameter.range),
        "limits": limits,
        "unit": parameter.unit,
    }


def _signature(name: str, arguments) -> str:
    return f"{name}({', '.join(f'arg_{argument.name}' for argument in arguments)})" if arguments else name


def _text(expression, names: dict[str, str]) -> str:
    parts = [_text(argument, names) for argument in expression.args]
    if expression.is_Symbol:
        return f"arg_{expression.name}" if expression.is_Dummy else names.get(expression.name, expression.name)
    if expression.is_Add or expression.is_Mul or expression.is_Pow:
        return f"({(' + ' if expression.is_Add else '*' if expression.is_Mul else '**').join(parts)})"
    name = expression.func.__name__
    return f"{names.get(name, name.lower())}({', '.join(parts)})" if parts else f"({float(expression)!r})"


def run() -> Iterator[str]:
    yield "| copies | observables | parameters | chi2 per copy | seconds | MB |"
    yield "|---|---|---|---|---|---|"
    for copies in (1, 2, 5, 10):
        with tempfile.TemporaryDirectory() as folder:
            seconds, _, size, output = measure(["fit", str(write_copies(Path(folder), copies)), "--json", "-"])
        fit = json.loads(output)
        counts = f"{fit['observables']:,} | {len(fit['parameters'])}"
        yield f"| {copies} | {counts} | {fit['chi2'] / copies:.4f} | {seconds:.3g} | {size:.0f} |"
