"""What results of any method say about one quantity, in one form, so that they can be set side by side."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from combiner.arguments import Placeholder, option_text
from combiner.declarations.fields import DEGREES, BadValue
from combiner.declarations.values import read_printed
from combiner.distributions import ONE_SIGMA
from combiner.errors import input_error, listed, suggestion
from combiner.output.summaries import method_name
from combiner.profiles.intervals import Interval, in_turn_of

PUBLISHED = "published"


@dataclass(frozen=True)
class Quoted:
    """The pieces that one method gives, level by level."""

    method: str
    pieces: tuple[Interval, ...]

    @property
    def cls(self) -> list[float]:
        """The level that is quoted, 1 sigma if there is one, and the next above it."""
        every = sorted({piece.cl for piece in self.pieces})
        first = every.index(ONE_SIGMA) if ONE_SIGMA in every else 0
        return every[first : first + 2]

    @property
    def headline(self) -> Interval | None:
        return next((piece for piece in self.pieces if piece.headline and piece.cl == self.cls[0]), None)

    def near(self, angle: float) -> Quoted:
        """Moved by whole turns, so that each piece lies as near as it can to an angle."""
        return replace(self, pieces=tuple(in_turn_of(piece, angle) for piece in self.pieces))


def quantities(result: Any) -> dict[str, Any]:
    """What a result has intervals of. Each entry has a `unit` and a `latex` label."""
    if result.kind == "fit":
        return result.parameters | result.derived
    if result.kind == "limit":
        return {result.variable: result}
    if result.kind == "posterior" or (result.kind == "scan" and len(result.variables) == 1):
        return {name: result.labels[name] for name in result.variables}
    what = "a scan in two variables" if result.kind == "scan" else f"a result of the kind '{result.kind}'"
    raise input_error(f"{what} cannot be shown in a forest plot", "Give fits, posteriors, limits or one-variable scans")


def shared_variable(results: Sequence[Any], variable: str | None) -> str:
    """The quantity to draw: the one that was named, or the only one that all results have."""
    known = [quantities(result) for result in results]
    if variable is None:
        shared = [name for name in known[0] if all(name in own for own in known)]
        if not shared:
            raise input_error("these results have no quantity in common", "Give results for one variable")
        if len(shared) > 1:
            choice = option_text("variable", Placeholder("NAME"), "var")
            raise input_error(f"these results share {listed(shared)}", f"Choose one with {choice}")
        variable = shared[0]
    for result, own in zip(results, known, strict=True):
        if variable not in own:
            remedy = suggestion(variable, own, f"It has {listed(own)}")
            raise input_error(f"the {result.kind} '{result.title}' has no interval of {variable}", remedy)
    if len(units := dict.fromkeys(own[variable].unit or "no unit" for own in known)) > 1:
        raise input_error(
            f"these results give {variable} different units: {listed(units)}", "Draw them in separate figures"
        )
    return variable


def quoted(result: Any, name: str) -> list[Quoted]:
    """One entry for each method. A scan with toys has two."""
    if result.kind == "posterior":
        return [Quoted("Bayesian" if result.converged else "Bayesian, not converged", result.marginals[name].intervals)]
    if result.kind == "limit":
        upper = result.observed.value
        piece = Interval(result.cl, result.null, upper, headline=True, unresolved=(False, upper is None))
        return [Quoted("CLs", (piece,))]
    if result.kind == "fit":
        entry = quantities(result)[name]
        if entry.intervals:
            return [Quoted("Prob", entry.intervals)]
        if entry.error is None:
            return [Quoted("no parabolic error", (Interval(ONE_SIGMA, entry.value, entry.value, best=entry.value),))]
        return [with_errors("parabolic", entry.value, entry.error, entry.error)]
    # A scan lists only the pieces that meet its range, which may leave out the one around the best fit.
    pieces = result.intervals
    if result.headline and not any(piece.headline and piece.cl == result.headline.cl for piece in pieces):
        pieces = (result.headline, *pieces)
    if result.plugin:
        return [Quoted("Prob", pieces), Quoted(method_name(result), result.plugin.intervals)]
    return [Quoted("Prob", pieces)]


def with_errors(method: str, value: float, up: float, down: float) -> Quoted:
    return Quoted(method, (Interval(ONE_SIGMA, value - down, value + up, best=value, headline=True),))


def printed_value(name: str, typed: str, unit: str | None) -> Quoted:
    """A value as a paper prints it, with its errors added in quadrature."""
    try:
        printed = read_printed(str(typed))
    except BadValue as error:
        raise input_error(f"the published value of '{name}' cannot be read: {error.cause}", error.remedy) from None
    if printed.is_angle and unit != DEGREES:
        raise input_error(f"the published value of '{name}' is in degrees, and the results are not", "Check it")
    up, down = (math.hypot(*(sizes[side] for sizes in printed.errors.values())) for side in (0, 1))
    return with_errors(PUBLISHED, printed.value, up, down)
