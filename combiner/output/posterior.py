"""What `sample` prints."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from combiner.errors import listed
from combiner.groups import grouped
from combiner.output.blocks import TextBlock
from combiner.output.numbers import in_full, interval_errors, percent, rounding, unit_name
from combiner.output.summaries import conventions, point_text, quote_piece, set_text

if TYPE_CHECKING:
    from combiner.analyses.posterior_result import Posterior
    from combiner.profiles.intervals import Interval

_MOST_NAMED = 8


def posterior_summary(posterior: Posterior) -> list[TextBlock]:
    state = "" if posterior.converged else ", NOT CONVERGED"
    lines = [
        posterior.title,
        f"Posterior from {posterior.draw_count:,} draws in {posterior.chain_count:,} chains{state}",
        *conventions(posterior),
    ]
    if posterior.within:
        ends = (f"{name} in [{in_full(low)}, {in_full(high)}]" for name, (low, high) in posterior.within.items())
        lines.append(f"LOCAL result for {listed(ends)}: the prior is zero outside this region")
    blocks: list[TextBlock] = ["\n".join(lines), _priors(posterior)]
    blocks += [_marginal(posterior, name) for name in posterior.variables]
    if posterior.joint:
        blocks.append(f"Joint mode: {point_text(posterior, posterior.joint.grid)}")
    for angles in posterior.ambiguities:
        blocks.append(
            f"Ambiguity: solutions that differ by 180 degrees in {listed(angles, len(angles))} are folded together."
        )
    return blocks


def headline_piece(posterior: Posterior, name: str) -> Interval:
    """The piece around the mode, at the first level."""
    return next(piece for piece in posterior.marginals[name].intervals if piece.headline)


def _priors(posterior: Posterior) -> str:
    lines = []
    for text, names in grouped((text, name) for name, text in posterior.priors.items()).items():
        lines += [f"  {', '.join(names[i : i + _MOST_NAMED])}: {text}" for i in range(0, len(names), _MOST_NAMED)]
    return "\n".join(["Priors", *lines])


def _marginal(posterior: Posterior, name: str) -> str:
    marginal, first = posterior.marginals[name], headline_piece(posterior, name)
    unit, shown = unit_name(posterior.labels[name].unit), rounding(marginal.best, interval_errors(first))
    pieces = [replace(piece, errors=None) for piece in marginal.intervals]
    rows = {f"{percent(cl)} credible": set_text(pieces, cl, first) for cl in posterior.cls}
    rows["quartiles"] = ", ".join(map(shown.alone, marginal.quartiles))
    if marginal.cut is not None and marginal.period:
        rows["quartiles"] += f"  (with the angle taken from {marginal.cut:.0f} to {marginal.cut + marginal.period:.0f})"
    r_hat = "undefined" if marginal.r_hat is None else f"{marginal.r_hat:.4f}"
    error = max(error or 0.0 for piece in marginal.intervals for error in piece.errors or [0.0])
    rows["sampling"] = f"R-hat {r_hat}, {marginal.ess:,.0f} effective draws, Monte Carlo error on the ends {error:.1g}"
    count = sum(piece.cl == first.cl for piece in pieces)
    what = "highest-density credible interval" if count == 1 else f"the sub-interval around it (one of {count})"
    width = max(map(len, rows))
    heading = f"{name} = {quote_piece(first, unit)}  at {percent(first.cl)}: mode and {what}"
    return "\n".join([heading, *(f"  {label:<{width}}  {text}" for label, text in rows.items())])
