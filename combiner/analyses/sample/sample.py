"""The Bayesian cross-check: marginal posteriors of the likelihood that every other analysis profiles."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from combiner.analyses.blind import blind_error
from combiner.analyses.context import Context, analysis
from combiner.analyses.minimum import integral_failures, minimum_warnings
from combiner.analyses.sample.result import Joint, Marginal, Posterior
from combiner.analyses.scan.data import Curve, Label
from combiner.analyses.scan.prob import scan_plane
from combiner.arguments import option_text
from combiner.arrays import Floats
from combiner.distributions import Level, levels
from combiner.errors import input_error, listed
from combiner.expressions.quantity import Quantity
from combiner.groups import grouped
from combiner.inputs.parameter import PERIOD
from combiner.minima.ambiguities import span
from combiner.minima.search import Minima
from combiner.model.model import Model
from combiner.notices import Failure, Notice, Remark
from combiner.posterior.density import Density
from combiner.posterior.draws import FAIR_R_HAT, GOOD_R_HAT, Coordinate, Draws, draw, make_coordinate
from combiner.posterior.marginals import Line, marginal_line, marginal_plane
from combiner.posterior.priors import Prior, prior_warnings, read_priors
from combiner.posterior.tails import check_tails
from combiner.posterior.turns import gathered
from combiner.profiles.axes import Axis
from combiner.profiles.build import build_profile
from combiner.profiles.constraint import make_variable
from combiner.profiles.intervals import Interval
from combiner.profiles.line import Profile
from combiner.render.numbers import in_full, percent
from combiner.settings import whole_number

# Unless told otherwise, give up after this many draws of a model with one parameter, over the root of their number.
_MOST_DRAWS = 4_000_000
# An interval that leaves out fewer effective draws than this has ends that chance decides.
_FEWEST_OUTSIDE = 30
# Draws of a model this small are cheap, so it gets more if an end's error exceeds this share of the interval.
_FEW_PARAMETERS = 5
_ROUGH = 0.005
_PROFILE_POINTS = 121
_PLANE_POINTS = 30
_MOST_CHECKED = 4000
# These are about the best fit and its errors, on which a posterior does not rest.
_IRRELEVANT = ("flat-direction", "edge-of-region", "minimum-not-confirmed", "edge-of-theory")


def _check_blind(model: Model, arguments: Mapping[str, Any]) -> None:
    """A prior is written in true values, and its peaks and edges would show in the shifted posterior."""
    given = {model.canonical(name.strip()) for name in arguments.get("prior") or ()}
    stated = {
        name for file in model.selection.files for name, own in file.declared.items() if file.parameters[own].prior
    }
    if names := sorted(model.blind.keys() & (given | stated)):
        raise blind_error(f"{names[0]} is blind, and a prior on it would reveal the offset")


@analysis(blind=_check_blind)
def sample(
    context: Context,
    variables: Sequence[str],
    *,
    prior: Mapping[str, str | float] | None,
    cl: float | Sequence[float] | None,
    ess: int,
    draws: int | None,
) -> Posterior:
    model, chosen = context.model, levels(cl)
    _check_variables(context, variables)
    ess = whole_number("ess", ess, 100, 10**7)
    usual_draws = int(_MOST_DRAWS * max(1, ess / 5000) / len(model.free) ** 0.5)
    most_draws = usual_draws if draws is None else whole_number("draws", draws, 1000)
    priors = read_priors(model, prior)
    with context.without_toys():
        minima = context.minima
    priors = [own.on_circle(minima.space) for own in priors]
    for own in priors:
        own.check(minima.space)
    # A profile may come upon a lower minimum, which the chains must know of.
    profiles = [build_profile(minima, name, chosen) for name in variables]
    density = Density(minima, priors)
    tail_warnings = check_tails(density)
    coordinates = [make_coordinate(density, make_variable(minima, name)) for name in variables]
    is_rough = partial(_is_rough, coordinates, chosen[0]) if len(model.free) <= _FEW_PARAMETERS else None
    found = draw(density, coordinates, context.settings, ess, most_draws, is_rough)
    lines = [marginal_line(*pair, chosen) for pair in zip(coordinates, found.values, strict=True)]
    marginals = {
        coordinate.name: Marginal(
            **vars(line),
            r_hat=judged.r_hat if np.isfinite(judged.r_hat) else None,
            ess=judged.ess,
            period=coordinate.period,
            profile=_profile_curve(profile, line),
        )
        for coordinate, line, judged, profile in zip(coordinates, lines, found.convergence, profiles, strict=True)
    }
    best, joint = ((lines[0].best,), None) if len(lines) == 1 else _joint(density, coordinates, found, lines, chosen)
    quantities, names = [coordinate.variable.quantity for coordinate in coordinates], np.array(list(model.columns))
    r_hat = max(judged.r_hat for judged in found.convergence)
    return Posterior(
        variables=tuple(marginals),
        best=best,
        cls=tuple(level.cl for level in chosen),
        intervals=lines[0].intervals,
        quartiles=lines[0].quartiles,
        r_hat=r_hat if np.isfinite(r_hat) else None,
        ess=min(judged.ess for judged in found.convergence),
        converged=found.is_good(ess),
        chain_count=len(found.points),
        draw_count=found.values[0].size,
        priors=_prior_texts(density),
        marginals=marginals,
        joint=joint,
        labels={item.name: Label(item.unit, item.latex) for item in (*model.free, *quantities)},  # type: ignore[attr-defined]
        ambiguities=tuple(tuple(names[row].tolist()) for row in density.ambiguities.generators),
        within={name: ends for name, ends in model.within.items() if name in model.columns},
        draws=_named(density, coordinates, found, lines),
        warnings=(
            *_convergence_warnings(coordinates, found, ess, max(usual_draws, 4 * most_draws)),
            *(warning for warning in minimum_warnings(minima, quantities) if warning.code not in _IRRELEVANT),
            *prior_warnings(model, priors, minima.space),
            *_flat_warnings(minima, quantities, priors),
            *_reach_warnings(minima, quantities, found, min(level.alpha for level in chosen)),
            *tail_warnings,
            *_marginal_warnings(marginals, found, found.is_good(ess)),
        ),
    )


def _check_variables(context: Context, variables: Sequence[str]) -> None:
    model = context.model
    if len(variables) not in (1, 2):
        cause = f"a marginal posterior has one or two variables, not {len(variables)}"
        raise input_error(cause, "Name one or two. For more, use the corner plot or the saved draws")
    for name in map(model.canonical, variables):
        if name in model.fixed:
            raise input_error(f"{name} is fixed, so it has no posterior", f"Free it with {option_text('free', name)}")
    quantities = [model.quantity(name) for name in variables]
    for quantity in quantities:
        if not model.fitted_in(quantity.node):
            raise input_error(f"{quantity.name} depends on no fitted parameter", "Name a quantity that does")
    if len({quantity.node for quantity in quantities}) < len(quantities):
        raise input_error(f"both variables are {quantities[0].name}", "Name two different ones")


def _is_rough(coordinates: Sequence[Coordinate], level: Level, found: Draws) -> bool:
    pairs = zip(coordinates, found.values, strict=True)
    return any(_relative_error(marginal_line(*pair, [level]).intervals) > _ROUGH for pair in pairs)


def _relative_error(pieces: Sequence[Interval]) -> float:
    """The largest Monte Carlo error of an end, over the length of all pieces."""
    length = sum((piece.upper or 0.0) - (piece.lower or 0.0) for piece in pieces)
    return max(error or 0.0 for piece in pieces for error in piece.errors or [0.0]) / length if length else np.inf


def _named(
    density: Density, coordinates: Sequence[Coordinate], found: Draws, lines: Sequence[Line]
) -> dict[str, Floats]:
    """The draws by name. Those of an angle that is a variable lie in the period that its quartiles are given in."""
    derived, cuts = {}, {}
    for own, values, line in zip(coordinates, found.values, lines, strict=True):
        if line.cut is not None and own.period:
            values = (values - line.cut) % own.period + line.cut
            if own.variable.column is not None:
                cuts[own.variable.column] = line.cut, own.period
        if own.variable.column is None:
            derived[own.name] = values
    points = gathered(density, found.points, cuts)
    return {name: points[..., column] for name, column in density.model.columns.items()} | derived


def _profile_curve(profile: Profile, line: Line) -> Curve:
    values = np.union1d(np.linspace(line.grid[0], line.grid[-1], _PROFILE_POINTS), line.grid[::8])
    profile.add(values)
    return Curve(values, profile.delta_chi2[profile.at(values)])


def _joint(
    density: Density, coordinates: Sequence[Coordinate], found: Draws, lines: Sequence[Line], chosen: Sequence[Level]
) -> tuple[tuple[float, float], Joint]:
    """The mode of two variables together, and their density."""
    nodes, origin = [own.variable.quantity.node for own in coordinates], density.space.defined[0]
    moved = density.model.evaluate(nodes, origin + span(density.ambiguities.generators) * (PERIOD / 2))
    halved = np.array([own.period == PERIOD / 2 for own in coordinates])
    shifts = np.unique(np.where(halved, np.rint((moved - moved[0]) / (PERIOD / 2)) % 2, 0), axis=0) * (PERIOD / 2)
    values = np.array(found.values)[:, None] + shifts.T[:, :, None, None]
    periods = [own.period for own in coordinates]
    plane = marginal_plane(values, periods, [line.grid[[0, -1]].tolist() for line in lines], chosen)
    axes = [
        Axis(own.name, (float(grid[0]), float(grid[-1])), _PLANE_POINTS)
        for own, grid in zip(coordinates, plane.grid, strict=True)
    ]
    scan = scan_plane(density.minima, axes, levels([level.cl for level in chosen], 2))[0]
    return plane.best, Joint(
        grid=plane.grid,
        density=plane.density,
        heights=plane.heights,
        profile_grid=(scan.grid[0], scan.grid[1]),
        delta_chi2=scan.delta_chi2,
    )


def _prior_texts(density: Density) -> dict[str, str]:
    given, texts = (
        {prior.name: prior.text + " summed over turns" * (len(prior.turns) > 1) for prior in density.priors},
        {},
    )
    constrained = {name for constraint in density.model.constraints for name in constraint.observables}
    for name, column in density.model.columns.items():
        low, high = density.lower[column], density.upper[column]
        if name in constrained and name not in given:
            texts[name] = "the Gaussian constraint of a normalisation"
            continue
        if density.space.periodic[column]:
            extent = "over 360 degrees"
        elif np.isinf(low) and np.isinf(high):
            extent = "without limits"
        else:
            extent = f"from {in_full(low)} to {in_full(high)}".replace("inf", "infinity")
        texts[name] = f"proportional to {given[name]}, {extent}" if name in given else f"flat {extent}"
    return texts


def _convergence_warnings(coordinates: Sequence[Coordinate], found: Draws, ess: int, enough: int) -> Iterator[Notice]:
    faults = []
    for coordinate, judged in zip(coordinates, found.convergence, strict=True):
        if not judged.r_hat < GOOD_R_HAT:
            faults.append(f"R-hat of {coordinate.name} is {judged.r_hat:.3f}, and should be below {GOOD_R_HAT}")
        if judged.ess < ess:
            faults.append(f"{coordinate.name} has {judged.ess:,.0f} effective draws, and should have {ess:,}")
    if slow := [name for name, r_hat in found.parameter_r_hat.items() if not r_hat < FAIR_R_HAT]:
        faults.append(f"R-hat is above {FAIR_R_HAT} for {listed(slow)}")
    if faults:
        remedy = (
            f"Allow more draws, as in {option_text('draws', enough)}, or give 'limits' to poorly constrained "
            "parameters."
        )
        yield Failure("chains-not-converged", f"The chains have not converged: {'; '.join(faults)}. {remedy}")


def _flat_warnings(minima: Minima, quantities: Sequence[Quantity], priors: Sequence[Prior]) -> Iterator[Notice]:
    """A flat direction calls for a choice if it moves a variable, and nobody chose a prior along it."""
    model = minima.model
    loose = model.fitted_in(*(quantity.node for quantity in quantities if minima.estimate(quantity)[1] is None))
    for group in minima.best.flat_groups:
        names = [model.free[column].name for column in group]
        text = f"chi2 has a flat direction in {listed(names)}, along which the posterior depends only on the priors."
        if set(names).isdisjoint(loose) or any(prior.column in group for prior in priors):
            yield Remark("flat-direction", text)
        else:
            yield Notice("flat-direction", f"{text} Choose a prior, fix a parameter, or add a measurement.")


def _reach_warnings(minima: Minima, quantities: Sequence[Quantity], found: Draws, alpha: float) -> Iterator[Notice]:
    """Tables and integrals must hold as far out as the credible intervals reach."""
    model = minima.model
    if model.theory.quadratures or any(term.may_warn_of_results for term in model.terms):
        points = found.points[:, :: -(-found.values[0].size // _MOST_CHECKED)].reshape(-1, len(model.free))
        expected = model.predict(points)
        for term in model.terms:
            term.check_draws(expected[:, term.rows])
        ranks = model.pulls(points).argsort(axis=0)
        outer = points[np.unique(ranks[[int(len(ranks) * alpha / 2), -1 - int(len(ranks) * alpha / 2)]])]
        yield from minima.term_warnings(outer)
        yield from integral_failures(minima, quantities, outer)


def _marginal_warnings(marginals: Mapping[str, Marginal], found: Draws, converged: bool) -> Iterator[Notice]:
    for (name, marginal), values in zip(marginals.items(), found.values, strict=True):
        if share := float(np.isnan(values).mean()):
            text = (
                f"{name} is undefined in {100 * share:.2g}% of the draws. "
                "Its marginal posterior uses only the other draws. Declare 'limits' within which it is defined."
            )
            yield Notice("undefined-draws", text)
        rough = [
            percent(cl)
            for cl, pieces in grouped((piece.cl, piece) for piece in marginal.intervals).items()
            if _relative_error(pieces) > 0.02 or min(cl, 1 - cl) * marginal.ess < _FEWEST_OUTSIDE
        ]
        if rough and converged:
            yield Notice(
                "uncertain-ends",
                f"The posterior of {name} is so flat, or the draws so few, that its credible interval at "
                f"{listed(rough)} has ends with large Monte Carlo errors. "
                f"Quote the quartiles, or raise {option_text('ess')}.",
            )
