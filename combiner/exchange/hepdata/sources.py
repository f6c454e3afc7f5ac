"""Deciding what the errors of the bins mean, and which of them count."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase

from combiner.arguments import option_text
from combiner.errors import Problems, input_error, listed, suggestion
from combiner.exchange.hepdata.draft import Draft
from combiner.exchange.hepdata.labels import covered_by, is_external, is_named_after, is_statistical, says_total
from combiner.exchange.hepdata.tables import RecordTable, Shift, as_name
from combiner.exchange.hepdata.totals import find_totals

# Values that lie so near to zero, for their errors, less often than this have errors in other units.
_CHANCE = 1e-3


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
    shifts = list(shifts)
    up, down = (math.hypot(*(shift.sizes[side] for shift in shifts)) for side in (0, 1))
    return Shift(up, -down, math.hypot(*(shift.rounding for shift in shifts)))


def check_not_percentages(draft: Draft) -> None:
    """Some records leave out the % sign. Even values that agree with zero scatter about it by their errors."""
    for table in draft.tables:
        errors = ((entry, [max(s.sizes) for s in entry.shifts.values() if not s.is_percent]) for entry in table.bins)
        pulls = [abs(entry.value) / max(sizes) for entry, sizes in errors if entry.value and any(sizes)]
        if pulls and max(pulls) < 1 / 3 and (max(pulls) * math.sqrt(2 / math.pi)) ** len(pulls) < _CHANCE:
            absolute = option_text("percent_errors", False, flag="absolute-errors")
            remedy = f"Add {option_text('percent_errors', True)} if they are percentages, or else {absolute}"
            raise input_error(f"in {table.name} every error far exceeds its value", remedy, table.where)


def read_signs(draft: Draft, unsigned_minus: bool | None) -> None:
    """To HEPData `minus` is a signed shift, but some records give the size of the downward error there."""
    positive = [(entry, name) for entry, own in draft.errors.items() for name in own if own[name].lacks_sign]
    if unsigned_minus:
        for entry, source in positive:
            shift = draft.errors[entry][source]
            draft.errors[entry][source] = replace(shift, minus=-shift.minus)
        if not positive:
            text = f"{option_text('unsigned_minus', True)} changes nothing: no error has two positive shifts."
            draft.remark("option-without-effect", text)
    elif unsigned_minus is None:
        has_signs = any(s.is_pair and min(s.as_written) < 0 for own in draft.errors.values() for s in own.values())
        for entry, source in positive:
            # A variation can move a value the same way twice, but that cannot be its statistical or its only error.
            is_one_sided = not all(in_quadrature(draft.errors[entry].values()).sizes)
            if not has_signs or is_one_sided or is_statistical(source) or says_total(source):
                unsigned, signed = (
                    option_text("unsigned_minus", True),
                    option_text("unsigned_minus", False, "signed-minus"),
                )
                remedy = (
                    f"Add {unsigned} if that is the size of the downward error, or {signed} if it is a shift upwards"
                )
                raise input_error(f"the '{source}' error of {entry.name} has a positive 'minus'", remedy, entry.where)
    if one_way := [e.name for e, own in draft.errors.items() if any(s.plus * s.minus > 0 for s in own.values())]:
        text = f"In {listed(one_way)}, both shifts of an error go the same way. The larger is the error on that side."
        draft.remark("hepdata-one-way-shifts", text)


def remove_totals(draft: Draft, stated: Sequence[str], needed: Sequence[str]) -> None:
    """Count each error once: leave out a total, or its parts if the total is `needed` for a matrix.

    `stated` are totals according to the user, who thereby settles every doubt. With `none`, no others are looked for.
    """
    named, problems = _stated_totals(stated, draft.sources), Problems()
    for table in draft.tables:
        bins = [draft.errors[entry] for entry in draft.bins_of(table)]
        totals = [
            total
            for total in find_totals(bins, list(named))
            if (not named[total.source] if total.source in named else "none" not in stated)
        ]
        doubts = {
            t.source: f"equals the sum in quadrature of {listed(t.parts)}, but may do so by chance" for t in totals
        }
        for total in (total for total in totals if total.certain):
            del doubts[total.source]
            inner = [other.source for other in totals if other.certain and set(other.parts) < set(total.parts)]
            left_out = _count_once(bins, total.source, [*total.parts, *inner], total.source in needed)
            text = f"In {table.name} '{total.source}' is the sum in quadrature of {listed(total.parts)}"
            draft.remark("hepdata-total", f"{text}, so {left_out}.")
        sizes = {source: draft.sizes(source).sum() for source in draft.sources}
        for source in sorted(sizes.keys() - {t.source for t in totals if t.certain}, key=lambda s: (sizes[s], s)):
            if source in named or "none" not in stated:
                doubts |= _unmatched_total(draft, table, source, named.get(source), source in needed)
        for source, doubt in () if stated else doubts.items():
            some = option_text("total", f"{source}=PART,PART")
            remedy = (
                f"Add {option_text('total', source)} if it includes them, {some} if it includes only some, "
                f"or {option_text('total', 'none')} if no error includes another"
            )
            problems.add(f"in {table.name} the error '{source}' {doubt}", remedy, table.where)
    problems.raise_any()


def _stated_totals(stated: Sequence[str], known: Sequence[str]) -> dict[str, list[str]]:
    """Each total that the user names, with its parts if they are named too."""
    named = {}
    for text in (text for text in stated if text != "none"):
        total, _, parts = (text, "", "") if as_name(text) in known else text.partition("=")
        for source in named_sources([total], known, option_text("total")):
            own = named_sources(parts.split(",") if parts else [], known, option_text("total"))
            named[source] = [part for part in own if part != source]
    return named


def _count_once(bins: Sequence[dict[str, Shift]], total: str, parts: Sequence[str], needed: bool) -> str:
    """Leave out a total or its parts, and say which. A bin that lists nothing but the total keeps it."""
    for shifts in (shifts for shifts in bins if total in shifts):
        if needed:
            for part in parts:
                shifts.pop(part, None)
        elif any(any(shifts[part].sizes) for part in parts if part in shifts):
            del shifts[total]
    return "those are left out" if needed else "it is left out"


def _unmatched_total(
    draft: Draft, table: RecordTable, source: str, stated: Sequence[str] | None, needed: bool
) -> dict[str, str]:
    """Deal with an error that may include others without being their sum, or return the doubt about it.

    `stated` is None unless the user calls it a total, and has its parts if those were named.
    """
    bins = [own for entry in draft.bins_of(table) if source in (own := draft.errors[entry])]
    others = list(dict.fromkeys(name for own in bins for name in own if name != source and any(own[name].sizes)))
    is_total = stated is not None or says_total(source)
    parts = [other for other in others if is_named_after(other, source) and not is_external(other)]
    if is_total:
        parts = list(stated or covered_by(source, others) or (others if stated is not None else ()))
    if len(parts) < (1 if is_total else 2):
        return {}
    sums = [in_quadrature(own[part] for part in parts if part in own) for own in bins]
    pairs = list(zip(bins, sums, strict=True))
    is_larger = all(max(own[source].sizes) + own[source].rounding >= max(rest.sizes) for own, rest in pairs)
    # The matrix of a grand total says that it is the whole error.
    is_plain = "tot" in source or "plus" in source
    if stated is None and not (needed and is_plain and "sys" not in source and len(parts) == len(others)):
        if not is_larger and (not is_plain or all(map(is_external, parts))):
            return {}
        if not is_larger or not is_plain or any(map(is_external, parts)):
            return {source: f"may include {listed(parts)}, but is not their sum in quadrature"}
    if needed or not any(max(own[source].sizes) > max(rest.sizes) for own, rest in pairs):
        outcome = f"so {_count_once(bins, source, parts, needed)}"
    else:
        for own, rest in pairs:
            sides = zip(own.pop(source).sizes, rest.sizes, strict=True)
            up, down = (math.sqrt(max(whole**2 - part**2, 0)) for whole, part in sides)
            own[f"rest_of_{source}"] = Shift(up, -down)
        outcome = f"and what remains of it in quadrature is 'rest_of_{source}'"
    draft.remark("hepdata-total", f"In {table.name} '{source}' includes {listed(parts)}, {outcome}.")
    return {}
