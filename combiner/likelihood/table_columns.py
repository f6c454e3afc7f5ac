"""Which columns of a table are its axes and its value, and what their headings say of them."""

import re
import unicodedata
from collections.abc import Sequence

from combiner.errors import InputError, Location, input_error, listed, suggestion
from combiner.inputs.fields import NAME_PATTERN, spelt_out
from combiner.inputs.schema import MeasurementDeclaration

_MARKUP = re.compile(r"[\\#](?:math[a-z]+|text(?:rm)?|rm|it|cal|times|cdot|left|right)(?![a-z])")
_QUALIFIER = "(?:min|obs|observed|exp|expected|tot|total|prof|profiled?|scan|values?|data)*"
_DELTA, _MINUS = "(?:delta|d)?", "(?:m|minus|neg|negative)?"
_LOG = "(?:nll|(?:ln|log)(?:l|lik|like|likelihood)(?:ratio|l?max|l0)?)"
_TWICE = f"{_MINUS}(?:2x?|two|twice){_DELTA}"
# The headings of each thing that a table `holds`, without markup and signs.
_HEADINGS = {
    "chi2": f"{_DELTA}(?:chi(?:2|sq|sqr|squared?)|{_TWICE}(?:{_LOG}|n?ll?|(?:ln|log)(?:lambda|q)))"
    "|(?:tilde)?[qt](?:tilde)?mu",
    "nll": f"{_DELTA}(?:{_MINUS}{_DELTA}{_LOG}|deltall|chi22)",
    "likelihood": "(?:relative|normali[sz]ed)?(?:likelihood(?:ratio)?|llmax|pdf|density|posterior)",
    "p_value": "pval(?:ue)?|(?:1|one)(?:minus)?cl|omcl",
}
_IN_PROSE = {
    "chi2": r"(?:chi|χ)\W{0,2}(?:2|²|sq)|"
    r"(?:- ?2\W{0,3}|\b2(?: ?[*×] ?| ?\\?(?=delta|Δ))?)(?:delta|Δ|d)?\W{0,2}(?:nll|ln|log)",
    "nll": r"nll\b|-\s*\\?(?:delta|Δ)?\W{0,2}(?:ln|log)\W{0,2}l|negative log",
    "likelihood": "likelihood",
    "p_value": r"1 ?- ?CL|\bp.value",
}
# Read as these, the numbers still look like a likelihood, so only the file's words show the mistake.
_MISTAKEN_FOR = {"chi2": "nll", "nll": "chi2", "likelihood": "p_value"}
_UNIT = re.compile(r"(?i)(?:[_\s(\[/{#\\^](deg|degrees?|circ|rad|radians?)|[°º])[\s)\]}]*$")
# Headings of values that no `holds` describes, without markup and signs.
_OTHER_VALUES = re.compile(
    r"(?:n|num)?sigmas?|significance|sqrt.*(?:chi|nll|lnl|logl).*|.*chi(?:2|sq)(?:per)?n?do?f|reducedchi.*|.*log10.*"
)
_IN_PI = re.compile(r"(?:[/\[(]|units of)\W*pi\b")
_LOGARITHM = re.compile(r"(?i)(?<![a-z])(?:log|ln|lg)(?![a-z])")
# These may head any axes, whatever the theory is called.
_GENERIC = ("x", "y")
# Columns that Combine, TTree::Scan and our own scans write beside the axes.
_NO_AXES = {
    "limit",
    "limitErr",
    "mh",
    "syst",
    "iToy",
    "iSeed",
    "iChannel",
    "t_cpu",
    "t_real",
    "quantileExpected",
    "nll0",
}
_NO_AXES |= {"Row", "plugin_p_value", "plugin_error"}


def quantity(heading: str) -> str | None:
    """What a column `holds`, if its heading says."""
    bare = _bare(re.sub(r"(.*)\* *2$", r"2\1", heading[:100])).casefold()
    return next((h for h, own in _HEADINGS.items() if re.fullmatch(f"{_QUALIFIER}(?:{own}){_QUALIFIER}", bare)), None)


def angle_unit(heading: str) -> str | None:
    """`deg` or `rad`, if a heading ends in one."""
    unit = _UNIT.search(heading[-100:])
    return unit and ("rad" if (unit[1] or "").lower().startswith("rad") else "deg")


def _words(heading: str) -> list[str]:
    return re.findall(r"[^\W_]+", spelt_out(unicodedata.normalize("NFKC", _MARKUP.sub(" ", heading))))


def _bare(heading: str) -> str:
    return "".join(_words(heading))


def _likeness(heading: str, theory: str) -> int:
    """4 for the same text, 3 for the same but for markup and units, 2 if case differs too, and 1 for a common word."""
    if heading == theory:
        return 4
    own = _bare(re.sub(r"\s+\(.*\)$|\s*\[.*\]$|[_ /](?:deg|rad)\w*$", "", heading[:100]))
    if own and own.casefold() == _bare(theory).casefold():
        return 3 if own == _bare(theory) else 2
    return any(word in _words(theory) for word in _words(heading[:100]) if not word[0].isdigit())


def _check_axis(heading: str, theory: str, unit: str | None, where: Location) -> None:
    """The heading must not be a function of the theory: its logarithm, or an angle over pi."""
    is_angle, cause = unit in ("deg", "rad") or angle_unit(heading), f"an axis of the table is headed '{heading}'"
    if is_angle and _IN_PI.search(spelt_out(heading)):
        raise input_error(f"{cause}, so it is in units of pi", "Convert it to degrees or radians", where)
    if _LOGARITHM.search(heading) and _likeness(heading, theory) == 1 and not re.search("(?i)log|ln|lg", theory):
        raise input_error(f"{cause}, but its theory is {theory[:60]}", "Give the logarithm as the theory", where)


class Chooser:
    """Chooses for the observable `name`. Columns are counted from 0, and come as the axes and then the value."""

    def __init__(self, declaration: MeasurementDeclaration, name: str) -> None:
        entry = declaration.observables[name]
        self.declaration, self.name, self.holds, self.stated = declaration, name, entry.holds, entry.columns or []
        self.theories = [text.strip() for text in entry.theories]

    def is_known(self, heading: str) -> bool:
        if heading in self.stated and not heading.isdigit():
            return True
        return bool(quantity(heading)) or any(_likeness(heading, theory) > 1 for theory in self.theories)

    def choose(self, headings: Sequence[str], where: Location, in_order: bool = True) -> list[int]:
        """A heading may be empty. Unless the columns are `in_order`, their places say nothing."""
        if blind := [heading for heading in headings if heading.endswith("[BLIND]")]:
            raise input_error(f"the column '{blind[0]}' is shifted by a hidden offset", "Use an unblinded scan", where)
        places = self._stated(headings) if self.stated else self._found(headings, where, in_order)
        self.check_holds(headings[places[-1]], where)
        is_stated = "mrad" in self.declaration.observables[self.name].axis_units
        if not is_stated and any("mrad" in _words(headings[place]) for place in places[:-1]):
            remedy = "Convert it to degrees or radians. If its theory is a plain number of mrad, add 'unit: mrad'"
            raise input_error("an axis of the table is in mrad", remedy, where)
        units = self.declaration.observables[self.name].axis_units
        for place, theory, unit in zip(places, self.theories, units, strict=False):
            _check_axis(headings[place][:100], theory, unit, where)
        return places

    def check_holds(self, heading: str, where: Location) -> None:
        if (own := quantity(heading)) and own != self.holds:
            cause = f"the table's values are headed '{heading[:60]}', but {self.name} has 'holds: {self.holds}'"
            raise input_error(cause, f"Write 'holds: {own}' at {self._at('holds')}, or correct the heading", where)
        if _OTHER_VALUES.fullmatch(_bare(heading[:100].replace("√", "sqrt")).casefold()):
            cause = f"the table's values are headed '{heading[:60]}', which is none of the things that a table holds"
            raise input_error(cause, "Convert them to chi2, or correct the heading", where)

    def check_prose(self, text: str, chosen: Sequence[str], where: Location) -> None:
        """A title or a comment must agree with the entry in what the headings of the `chosen` columns do not say."""
        if self.stated:
            return
        said, rest = set(), text
        for holds, own in _IN_PROSE.items():
            rest, count = re.subn(own, " ", rest, flags=re.IGNORECASE)
            said |= {holds} if count else set()
        other, remedy = _MISTAKEN_FOR.get(self.holds or ""), "Give the table a header that names each column"
        if other in said and self.holds not in said and not quantity(chosen[-1]):
            cause = f"the line '{text[:60]}' speaks of {other}, but {self.name} has 'holds: {self.holds}'"
            raise input_error(cause, f"Correct 'holds', or {remedy.lower()}", where)
        named = [word for word in dict.fromkeys(re.findall(NAME_PATTERN, text)) if word in self.theories]
        if len(named) == 2 and named != self.theories and not any(map(self.is_known, chosen[:2])):
            cause = f"the line '{text[:60]}' has {named[0]} before {named[1]}, unlike the theory of {self.name}"
            raise input_error(cause, f"{remedy}, or number its columns as in 'columns: [2, 1, 3]'", where)

    def _stated(self, headings: Sequence[str]) -> list[int]:
        where = self._at("columns")
        if not any(headings) and len(headings) == len(self.stated) and not any(map(str.isdigit, self.stated)):
            headings = self.stated
            self.check_holds(headings[-1], where)
        places = [self._place(column, headings, where) for column in self.stated]
        if len(set(places)) < len(places):
            raise input_error("'columns' has one column twice", "Give each axis and the value its own", where)
        straight, crosswise = (sum(map(_likeness, own, self.theories)) for own in (self.stated, self.stated[1::-1]))
        if len(places) == 3 and crosswise > max(straight, 3):
            cause = f"'columns' starts with {listed(self.stated[:2])}, but the theory is {listed(self.theories)}"
            raise input_error(cause, "List the columns in the order of the theory", where)
        *axes, value = (headings[place] for place in places)
        if not quantity(value) and (odd := [own for own in axes if quantity(own) and own not in self.theories]):
            raise input_error(
                f"'columns' takes '{odd[0]}' for an axis", "List the axes first, and the value last", where
            )
        return places

    def _place(self, column: str, headings: Sequence[str], where: Location) -> int:
        places = [place for place, heading in enumerate(headings) if heading == column]
        places = places or [place for place, own in enumerate(headings) if own and _bare(own) == _bare(column)]
        if len(places) == 1:
            return places[0]
        if column.isdecimal() and len(column) < 9 and 1 <= int(column) <= len(headings):
            return int(column) - 1
        remedy = f"Give its place, from 1 to {len(headings)}"
        if not places and any(headings):
            remedy = suggestion(column, headings, f"Choose from {listed(filter(None, headings), 20)}")
        raise input_error(
            f"the table has {len(places) or 'no'} column{'s' * bool(places)} '{column[:60]}'", remedy, where
        )

    def _found(self, headings: Sequence[str], where: Location, in_order: bool) -> list[int]:
        count = len(self.theories)
        named = [place for place, heading in enumerate(headings) if heading or len(headings) == count + 1]
        kinds = {place: quantity(headings[place]) for place in named if headings[place] not in self.theories}
        values = [place for place, kind in kinds.items() if kind == self.holds]
        values = [place for place in values if headings[place] in ("delta_chi2", "deltaNLL")] or values
        values = values or [place for place, kind in kinds.items() if kind][:1]
        if len(named) == count + 1 and len(values) != 1:
            values = named[-1:]
        if len(values) != 1:
            raise self._undecided(headings, "which is the value", where)
        others = [place for place in named if place != values[0] and (len(named) == count + 1 or not kinds.get(place))]
        axes = [self._named(theory, others, headings) for theory in self.theories]
        rest = [place for place in others if place not in axes and headings[place] not in _NO_AXES]
        is_whole = None not in axes and len(set(axes)) == count
        last = max(_likeness(headings[values[0]], theory) for theory in self.theories)
        # A value that is not last, or that is named as an axis, needs more than the order to go by.
        if (last > 1 and not kinds.get(values[0])) or not (
            is_whole or (len(rest) == axes.count(None) and (values[0] > max(rest, default=0) or not in_order))
        ):
            raise self._undecided(headings, f"which {'is the axis' if count == 1 else 'are the axes'}", where)
        chosen = [rest.pop(0) if place is None else place for place in axes]
        if not is_whole:
            self._check_unnamed(chosen, headings, where, in_order)
        return [*chosen, values[0]]

    def _named(self, theory: str, places: Sequence[int], headings: Sequence[str]) -> int | None:
        """The one column that has the name of a theory, and that is not closer to the other theory."""
        own = {place: _likeness(headings[place], theory) for place in places}
        best = [place for place in places if own[place] == max(own.values()) > 1]
        best = [p for p in best if all(_likeness(headings[p], other) <= own[p] for other in self.theories)]
        return best[0] if len(best) == 1 else None

    def _check_unnamed(self, axes: Sequence[int], headings: Sequence[str], where: Location, in_order: bool) -> None:
        """Axes that were taken in their order must not look like something else."""
        is_generic = any(headings[place] in _GENERIC for place in axes)
        own = [headings[place] for place in (sorted(axes) if is_generic and in_order else axes)]
        straight, crosswise = (sum(map(_likeness, order, self.theories)) for order in (own, own[::-1]))
        if len(axes) == 2 and (crosswise > straight or (crosswise == straight and not in_order)):
            raise self._undecided(headings, f"which is {self.theories[0]} and which {self.theories[1]}", where)
        for heading, theory in zip(own, self.theories, strict=True):
            is_parameter = heading in self.declaration.parameters and heading not in _GENERIC
            if is_parameter and heading not in re.findall(NAME_PATTERN, theory):
                raise self._undecided(headings, f"whether its {heading} is the theory {theory[:60]}", where)

    def _undecided(self, headings: Sequence[str], what: str, where: Location) -> InputError:
        count, shown = len(self.theories), listed((heading[:40] for heading in headings if heading), 20)
        example = ", ".join([*(["x", "y"][:count]), "value"])
        if len(headings) <= count:
            cause = (
                f"the table has {len(headings)} column{'s' * (len(headings) > 1)}, but {self.name} needs {count + 1}"
            )
            return input_error(cause, f"Give the columns '{example}', and check the separators", where)
        has = f"the columns {shown}" if shown else f"{len(headings)} columns"
        cause = f"the table has {has}, and it is not clear {what}"
        remedy = f"Add 'columns: [{example}]' at {self._at('table')}, with their names or their places from 1"
        if count == 1 and len(headings) > 2:
            remedy += ". A map needs 'theory: [x, y]'"
        return input_error(cause, remedy, where)

    def _at(self, key: str) -> Location:
        return self.declaration.at("observables", self.name, key)
