"""The warning that averaging lopsided errors matters, with what the rule `split` would give."""

import math
from dataclasses import replace

import numpy as np

from combiner.distributions import levels
from combiner.errors import listed
from combiner.minima.search import Minima
from combiner.profiles.constraint import make_variable
from combiner.profiles.intervals import headline
from combiner.profiles.line import Profile
from combiner.profiles.sampling import add_minima, refine

_LOPSIDED = 1.5


def asymmetry_warnings(minima: Minima, name: str | None = None) -> tuple[str, ...]:
    """One warning or none. It quotes the quantity `name`, or else the parameter that moves most."""
    model = minima.model
    lopsided = [o for o in model.observables if max(o.sides) > _LOPSIDED * min(o.sides)]
    if model.asymmetric == "split" or not lopsided:
        return ()
    text = (
        f"The two sides of the error differ by over a factor {_LOPSIDED} for {listed((o.key for o in lopsided), 4)}, "
        "and 'asymmetric: mean' averages them"
    )
    if not all(side for observable in model.observables for side in observable.sides):
        return (f"{text}. 'split' needs an error on both sides.",)
    settings = replace(minima.settings, starts=max(64, minima.starts // 8))
    split = Minima(replace(model, asymmetric="split"), settings, hints=minima.points)
    if not model.free:
        return (f"{text}. 'split' would give chi2 = {split.best.chi2:.2f}.",)
    shifts = np.abs(minima.space.difference(split.best.point, minima.best.point)) / minima.best.unit
    affected = model.dependencies[model.observables.index(lopsided[0])] or [0]
    variable = make_variable(split, name or model.free[max(affected, key=shifts.__getitem__)].name)
    profile, level = Profile(split, variable), levels(None)[0]
    values = profile.value_at(split.best.point) + variable.width * np.arange(-3.0, 4.0)
    turn = np.empty(0) if variable.turn_start is None else variable.turn_start + np.arange(0.0, 360.0, 30.0)
    profile.add(np.clip(np.append(values, turn), *variable.bounds), thorough=True)
    add_minima(profile)
    refine(profile, [level.delta_chi2])
    piece = headline(profile, level)
    sizes = [abs(end - profile.best) for end in (piece.lower, piece.upper) if end is not None and end != profile.best]
    decimals = 1 - math.floor(math.log10(min(sizes, default=variable.width)))
    form = f".{decimals}f" if 0 <= decimals <= 8 else ".12g"
    best, lower, upper = (
        "open" if x is None else f"{round(x, decimals) + 0.0:{form}}" for x in (profile.best, piece.lower, piece.upper)
    )
    outcome = f"{variable.quantity.name} = {best} in [{lower}, {upper}] at 1 sigma"
    return (f"{text}. 'split' would give chi2 = {split.best.chi2:.2f} and {outcome}.",)
