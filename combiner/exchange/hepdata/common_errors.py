"""The errors that have no matrix: those that one cause moves in all bins together, and the uncorrelated ones."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from combiner.arguments import option_text
from combiner.errors import Problems, input_error, listed
from combiner.exchange.hepdata.draft import Draft
from combiner.exchange.hepdata.labels import is_statistical, says_normalisation, says_uncorrelated, suggests_correlation
from combiner.exchange.hepdata.sources import named_sources
from combiner.exchange.hepdata.tables import Bin, Shift

# The values are rounded too, so a share of them is known only so well.
_SLACK = 0.01


def stated_correlations(
    correlated: Sequence[str], uncorrelated: Sequence[str], known: Sequence[str]
) -> dict[str, bool]:
    """Whether each source that the options name is fully correlated. Of two patterns, the more specific counts."""
    found: dict[str, tuple[float, bool]] = {}
    for option, patterns in (("correlated", correlated), ("uncorrelated", uncorrelated)):
        for pattern in patterns:
            claim = len(pattern.replace("*", "")) if "*" in pattern else np.inf, option == "correlated"
            for source in named_sources([pattern], known, option_text(option)) if known or pattern != "*" else ():
                if found.get(source) == (claim[0], not claim[1]):
                    raise input_error(f"'{source}' is said to be both correlated and uncorrelated", "Name it once")
                found[source] = max(claim, found.get(source, claim))
    return {source: is_correlated for source, (_, is_correlated) in found.items()}


def settle_correlations(draft: Draft, stated: dict[str, bool], has_theory: bool, unused: Sequence[str]) -> None:
    """Decide for each source without a matrix. `unused` are tables of the record that look like matrices.

    Without a theory each bin has its own parameter, whose value and error no correlation changes.
    """
    problems, unknown = Problems(), []
    for source in draft.sources:
        shifts = draft.shifts_of(source)
        if source in (*draft.correlations, *draft.covariances, *draft.common) or len(shifts) < 2:
            continue
        if source in stated:
            draft.common += [source] if stated[source] else []
        elif says_uncorrelated(source):
            unknown += [source] if unused and is_statistical(source) else []
        elif says_normalisation(source) and _common_share(shifts):
            draft.common.append(source)
        elif has_theory and (hint := _hint_of_correlation(source, shifts)):
            remedy = f"Add {option_text('correlated', source)} or {option_text('uncorrelated', source)}"
            cause = f"the error '{source}' {hint}, but the record does not say how it is correlated between bins"
            problems.add(cause, remedy, next(iter(shifts)).where)
        else:
            unknown.append(source)
    problems.raise_any()
    if unknown:
        matrix = f"{option_text('correlation')} or {option_text('covariance')}"
        draft.warn(
            "hepdata-uncorrelated",
            f"These errors are taken as uncorrelated between bins: {listed(unknown)}. Say which are "
            f"{option_text('correlated')} and which {option_text('uncorrelated')}, or give their {matrix}"
            + (f", such as {listed(map(repr, unused), 4)}." if unused else "."),
        )


def correlate_fully(draft: Draft, may_convert: bool) -> None:
    """Each of the `common` errors has one cause, which moves every bin in the direction of its sign.

    A share of the values scales the theory: as an error of the values, it would pull a fit below them. With
    `may_convert`, that includes shares that the record has worked out as plain numbers.
    """
    apart = sum((np.diag(matrix) for matrix in draft.covariances.values()), np.zeros(len(draft.errors)))
    apart = apart + sum(draft.sizes(source) for source in draft.sources if source not in draft.common)
    for source in draft.common:
        shifts = draft.shifts_of(source)
        if len(shifts) < 2:
            continue
        if not apart[draft.sizes(source) > 0].all():  # a bin would be left without an error
            shifts = {entry: replace(shift, percent_of=0.0) for entry, shift in shifts.items()}
        elif may_convert and not any(shift.is_percent for shift in shifts.values()):
            shifts = _as_shares(source, shifts)
        for entry, shift in shifts.items():
            draft.errors[entry][source] = shift
        # A factor moves a negative value the other way.
        signs = {entry: -s.sign if s.is_factor and s.percent_of < 0 else s.sign for entry, s in shifts.items()}
        row = np.array([signs.get(entry, 0) for entry in draft.errors])
        draft.correlations[source] = np.outer(row, row)
        np.fill_diagonal(draft.correlations[source], 1)
        if any(shift.is_factor for shift in shifts.values()):
            draft.normalisations.append(source)
    if draft.normalisations:
        text = f"Fully correlated shares of the values scale the theory: {listed(draft.normalisations)}."
        draft.remark("hepdata-normalisation", text)


def _as_shares(source: str, shifts: dict[Bin, Shift]) -> dict[Bin, Shift]:
    """The shifts as percentages, if they are that in all but form. Rounding must not give a normalisation a shape."""
    is_labelled, varies = says_normalisation(source), len({shift.sizes for shift in shifts.values()}) > 1
    share = _common_share(shifts)
    if share and (is_labelled or varies):
        return {
            entry: replace(shift, plus=share[0] * value, minus=share[1] * value, percent_of=value)
            for entry, shift in shifts.items()
            for value in [entry.value or 0.0]
        }
    if is_labelled and varies:
        return {entry: replace(shift, percent_of=entry.value or 0.0) for entry, shift in shifts.items()}
    return shifts


def _common_share(shifts: dict[Bin, Shift]) -> tuple[float, float] | None:
    """`plus` and `minus` as shares of the value, if within rounding they are the same in every bin."""
    values = np.array([[entry.value or 0.0] for entry in shifts])
    if not values.all():
        return None
    shares = np.array([(shift.plus, shift.minus) for shift in shifts.values()]) / values
    if len({shift.sign for shift in shifts.values()}) == 1 and not any(s.is_percent for s in shifts.values()):
        shares *= np.sign(values)  # the record gives only sizes
        shares = np.where((values < 0) & (shares[:, :1] * shares[:, 1:] <= 0), -shares[:, ::-1], shares)
    roundings = np.array([[shift.rounding] for shift in shifts.values()]) / np.abs(values)
    reach = roundings + _SLACK * np.abs(shares) + 1e-12
    low, high = (shares - reach).max(axis=0), (shares + reach).min(axis=0)
    if (low > high).any():
        return None
    plus, minus = np.clip(np.average(shares, axis=0, weights=reach[:, 0] ** -2.0), low, high)
    return float(f"{plus:.4g}"), float(f"{minus:.4g}")


def _hint_of_correlation(source: str, shifts: dict[Bin, Shift]) -> str:
    if suggests_correlation(source):
        return "has the name of one that all bins share"
    written = {shift.as_written for shift in shifts.values()}
    is_constant = len({(round(plus, 9), round(minus, 9)) for plus, minus in written}) == 1
    if is_constant and all(shift.is_percent for shift in shifts.values()):
        return "is the same percentage in every bin"
    if len({plus < minus for plus, minus in written}) > 1:
        return "has signs"
    return ""
