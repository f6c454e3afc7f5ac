"""Deciding which errors of the bins count, and with which signs."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase

from combiner.arguments import option_text
from combiner.errors import input_error, listed, suggestion
from combiner.hepdata.draft import Draft
from combiner.hepdata.tables import Shift, Table, as_name
from combiner.hepdata.totals import find_totals, possible_parts, says_grand_total, says_total


def named_sources(patterns: Iterable[str], known: Sequence[str], option: str) -> list[str]:
    """The sources that an option names, by their labels or with `*`."""
    found = []
    for pattern in patterns:
        name = "*".join(map(as_name, pattern.split("*")))
        matching = [source for source in known if fnmatchcase(source, name)]
        if not matching:
            remedy = suggestion(name, known, f"Choose from {listed(known, 30)}" if known else "Leave it out")
            raise input_error(f"the bins have no error '{pattern}' for {option}", remedy)
        found += matching
    return list(dict.fromkeys(found))


def in_quadrature(shifts: Iterable[Shift]) -> Shift:
    sizes = [shift.sizes for shift in shifts]
    return Shift(math.hypot(*(up for up, _ in sizes)), -math.hypot(*(down for _, down in sizes)))


def read_signs(draft: Draft, unsigned_minus: bool) -> None:
    """To HEPData `minus` is a signed shift, but some records give the size of the downward error there."""
    unsigned, one_way = [], []
    for entry, shifts in draft.errors.items():
        for source, shift in shifts.items():
            if shift.plus >= 0 and shift.minus > 0:
                unsigned.append(entry.name)
                if unsigned_minus:
                    shifts[source] = replace(shift, minus=-shift.minus)
            elif shift.plus < 0 and shift.minus < 0:
                one_way.append(entry.name)
    if unsigned_minus and not unsigned:
        text = f"{option_text('unsigned_minus', True)} changes nothing: no error has two positive shifts."
        draft.warn("option-without-effect", text)
    suspect = [] if unsigned_minus else unsigned
    if names := dict.fromkeys(one_way + suspect):
        text = (
            f"In {listed(names)}, both shifts of an error have the same sign. "
            "The larger is taken as the error on that side, and the other side is zero."
        )
        if suspect:
            option = option_text("unsigned_minus", True)
            text += f" If a positive 'minus' is meant as the size of the downward error, add {option}."
        draft.warn("hepdata-one-way-shifts", text)


def remove_totals(draft: Draft, stated: Sequence[str], needed: Sequence[str]) -> None:
    """Count each error once: leave out a total, or its parts if the total is `needed` for a matrix.

    `stated` are the totals according to the user, which replace those that would be found. `none` is no source.
    """
    named = named_sources([name for name in stated if name != "none"], draft.sources, option_text("total"))
    for table in draft.tables:
        bins = [draft.errors[entry] for entry in draft.bins_of(table)]
        sources = list(dict.fromkeys(source for shifts in bins if len(shifts) > 1 for source in shifts))
        totals = {total.source: total for total in find_totals(bins, named) if not stated or total.source in named}
        for source, total in totals.items():
            sum_of = f"In {table.name} the error '{source}' is the sum in quadrature of {listed(total.parts)}"
            if not total.certain:
                option = option_text("total", source)
                text = (
                    f"{sum_of} within rounding. That may be a coincidence, so all these errors are kept. "
                    f"If it is their total, add {option}."
                )
                draft.warn("hepdata-possible-total", text)
            elif source in needed:
                inner = [other.source for other in totals.values() if set(other.parts) < set(total.parts)]
                _keep_only(bins, source, [*total.parts, *inner])
                draft.warn("hepdata-total", f"{sum_of}, so those are left out.")
            else:
                _leave_out(bins, source)
                remedy = "" if stated else f" If it is an error of its own, add {option_text('total', 'none')}."
                draft.warn("hepdata-total", f"{sum_of}, so it is left out.{remedy}")
        for source in sources:
            if source not in totals and (source in named if stated else says_total(source)):
                _unmatched_total(draft, table, source, source in named, source in needed)


def _keep_only(bins: Sequence[dict[str, Shift]], total: str, parts: Iterable[str]) -> None:
    for part in parts:
        for shifts in bins:
            if total in shifts:
                shifts.pop(part, None)


def _leave_out(bins: Sequence[dict[str, Shift]], total: str) -> None:
    """A bin that lists nothing but the total keeps it."""
    for shifts in bins:
        if any(any(shift.sizes) for source, shift in shifts.items() if source != total):
            shifts.pop(total, None)


def _unmatched_total(draft: Draft, table: Table, source: str, stated: bool, needed: bool) -> None:
    """Deal with an error that is called a total, but is no sum of the others: some parts may not be listed."""
    bins = [draft.errors[entry] for entry in draft.bins_of(table) if source in draft.errors[entry]]
    if not stated and not any(possible_parts(source, list(shifts)) for shifts in bins):
        return
    others = [in_quadrature(shift for name, shift in shifts.items() if name != source) for shifts in bins]
    pairs = list(zip(bins, others, strict=True))
    is_largest = all(max(shifts[source].sizes) >= max(other.sizes) for shifts, other in pairs)
    text = f"In {table.name} the error '{source}' is not the sum in quadrature of other errors"
    if needed and (stated or says_grand_total(source)):
        _keep_only(bins, source, [other for other in draft.sources if other != source])
        text += ". It is taken as the total, so the others are left out."
    elif stated:
        _leave_out(bins, source)
        text += f". It is left out, as {option_text('total')} asks."
    elif says_grand_total(source) and is_largest:
        for shifts, other in pairs:
            sides = zip(shifts.pop(source).sizes, other.sizes, strict=True)
            up, down = (math.sqrt(max(whole**2 - part**2, 0)) for whole, part in sides)
            shifts[f"rest_of_{source}"] = Shift(up, -down)
        text += (
            ", but larger. It is taken as the total, and the difference in quadrature is imported as "
            f"'rest_of_{source}'."
        )
        text += f" If it is an error of its own, add {option_text('total', 'none')}."
    else:
        text += f", so it is added to them. If it includes them, add {option_text('total', source)}."
    draft.warn("hepdata-unmatched-total", text)
