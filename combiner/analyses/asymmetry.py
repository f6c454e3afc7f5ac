"""The warning that averaging very asymmetric errors matters, with what the rule `split` would give."""

from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np

from combiner.distributions import levels
from combiner.errors import listed
from combiner.minima.curvature import Minimum
from combiner.minima.search import Minima
from combiner.notices import Notice
from combiner.output.numbers import rounded
from combiner.profiles.constraint import make_variable
from combiner.profiles.intervals import intervals
from combiner.profiles.line import Profile
from combiner.profiles.sampling import add_minima, refine

_MOST_RATIO = 1.5
_CODE = "asymmetric-errors-averaged"
# The warnings cost a search of their own, and each part of a report asks for the same.
_KNOWN: WeakKeyDictionary[Minimum, dict[str | None, tuple[Notice, ...]]] = WeakKeyDictionary()


def asymmetry_warnings(minima: Minima, name: str | None = None) -> tuple[Notice, ...]:
    """One warning or none. It quotes the quantity `name`, or else the parameter that moves most."""
    known = _KNOWN.setdefault(minima.best, {})
    if name not in known:
        known[name] = _split_warnings(minima, name)
    return known[name]


def _split_warnings(minima: Minima, name: str | None) -> tuple[Notice, ...]:
    model = minima.model
    unequal = [o for o in model.observables if not o.rule and max(o.sides) > _MOST_RATIO * min(o.sides)]
    if model.asymmetric != "mean" or not unequal:
        return ()
    text = (
        f"The upper and lower errors differ by more than a factor {_MOST_RATIO} for "
        f"{listed((o.key for o in unequal), 4)}, and 'asymmetric: mean' averages them"
    )
    if not all(side for o in model.observables if o.is_asymmetric for side in o.sides):
        return (
            Notice(_CODE, f"{text}. The rule 'split' cannot be used instead, because it needs an error on both sides."),
        )
    settings = replace(minima.settings, starts=max(64, minima.starts // 8))
    split = Minima(replace(model, asymmetric="split"), settings, hints=minima.points)
    if not model.free:
        return (Notice(_CODE, f"{text}. 'split' would give chi2 = {split.best.chi2:.2f}."),)
    shifts = np.abs(minima.space.difference(split.best.point, minima.best.point)) / minima.best.unit
    affected = model.dependencies[model.observables.index(unequal[0])] or [0]
    variable = make_variable(split, name or model.free[max(affected, key=shifts.__getitem__)].name)
    profile, level = Profile(split, variable), levels(None)[0]
    values = profile.value_at(split.best.point) + variable.width * np.arange(-3.0, 4.0)
    turn = np.empty(0) if variable.turn_start is None else variable.turn_start + np.arange(0.0, 360.0, 30.0)
    profile.add(np.clip(np.append(values, turn), *variable.bounds), thorough=True)
    add_minima(profile)
    refine(profile, [level.delta_chi2])
    pieces = intervals(profile, level, None, unfold=False)
    main = next(piece for piece in pieces if piece.headline)
    sizes = [abs(end - profile.best) for end in (main.lower, main.upper) if end is not None and end != profile.best]

    def number(value: float | None) -> str:
        return "open" if value is None else rounded(value, min(sizes, default=variable.width))

    ranges = " and ".join(f"[{number(piece.lower)}, {number(piece.upper)}]" for piece in pieces)
    outcome = f"{variable.quantity.name} = {number(profile.best)} in {ranges} at 1 sigma"
    return (Notice(_CODE, f"{text}. 'split' would give chi2 = {split.best.chi2:.2f} and {outcome}."),)
