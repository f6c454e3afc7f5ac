"""What the text, tables and figures of every result say about where it comes from."""

import textwrap
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from combiner.analyses.results import Region, Result
from combiner.arrays import Floats
from combiner.errors import listed
from combiner.likelihood.kinds import RULES
from combiner.render.blocks import printable
from combiner.render.labels import math_text, plain_text
from combiner.render.numbers import counted, fixed, in_full, on_scale, probability, unit_name

NAME_WIDTH = 44


def conventions(result: Result, local: Region | None = None) -> Iterator[str]:
    if result.asymmetric:
        rules = (f"{name} ({RULES[name].summary})" if name in RULES else name for name in result.asymmetric.split(", "))
        yield f"Asymmetric errors: {listed(rules)}"
    if local:
        region = listed(f"{name} in [{in_full(low)}, {in_full(high)}]" for name, (low, high) in local.within.items())
        yield f"LOCAL result for {region}: this minimum lies {fixed(local.height, 2)} in chi2 above the global one"


def point_text(result: Any, grid: Sequence[Floats]) -> str:
    """The best value of each variable, with as many digits as its axis needs."""
    texts = (
        f"{name} = {on_scale(value, np.ptp(axis))} {unit_name(result.labels[name].unit) or ''}"
        for name, value, axis in zip(result.variables, result.best, grid, strict=True)
    )
    return ", ".join(map(str.strip, texts))


def quality_text(chi2: float, ndof: int, p_value: float | None, observables: int, parameters: int | None) -> str:
    counts = counted({"observables": observables} | ({} if parameters is None else {"parameters": parameters}))
    return f"chi2 = {fixed(chi2, 3)}, ndof = {ndof}, p = {probability(p_value)}  ({counts})"


def ambiguity_text(angles: Sequence[str]) -> str:
    together = " together" if len(angles) > 1 else ""
    return f"Ambiguity: adding 180 degrees to {listed(angles, len(angles))}{together} changes nothing."


def changes(result: Result) -> Iterator[str]:
    """The options that make a result differ from what its title stands for."""
    if only := result.options.get("only"):
        yield f"only {listed(only, 4)}"
    if without := result.options.get("without"):
        yield f"without {listed(without, 4)}"
    if sources := result.options.get("sources"):
        yield f"{listed(sources)} errors only"
    if held := result.options.get("fix"):
        yield f"with {listed((f'{name} = {in_full(value)}' for name, value in held.items()), 4)}"
    if free := result.options.get("free"):
        yield f"with {listed(free, 4)} free"
    if factor := getattr(result, "scale_factor", None):
        yield f"errors scaled by {factor:.2f}"


def result_name(result: Result) -> str:
    """A result's label or else its title, and below it what the options changed, as drawable text."""
    title, *changed = (textwrap.fill(line, NAME_WIDTH, max_lines=3) for line in (result.title, *changes(result)))
    name = math_text(printable(result.label), title) if result.label else plain_text(title)
    return "\n".join([name, *map(plain_text, changed)])
