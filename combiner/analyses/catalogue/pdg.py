"""Observables against the listings of the Particle Data Group, as its package `pdg` holds them."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from combiner.errors import Problems, input_error
from combiner.inputs.observable_entry import ObservableEntry, PdgEntry
from combiner.inputs.references import ObservableKey
from combiner.inputs.schema import MeasurementDeclaration
from combiner.inputs.selectors import Selected

_DIGITS = r"\d+(?:\.\d+)?"
_ERROR = rf"\s*(?:\+-\s*({_DIGITS})|\+\s*({_DIGITS})\s*-\s*({_DIGITS}))"
_QUOTED = re.compile(rf"\(?\s*(?P<value>[-+]?{_DIGITS})(?P<errors>(?:{_ERROR})+)(?:\s*\))?(?:\s*E(?P<power>[-+]?\d+))?")


@dataclass(frozen=True)
class PdgComparison:
    """One observable. `ours` is times the file's `factor`, and `listed` is the PDG's nearest number, as printed.

    `verdict` is `agrees`, `errors differ`, `value differs` or `not listed`.
    """

    pdg_id: str
    ours: str
    listed: str | None
    verdict: str


class _Quoted(NamedTuple):
    """A printed number with its errors. `step` is the unit of the last digit."""

    text: str
    value: float
    errors: list[tuple[float, float]]
    step: float


class Listings:
    """The installed edition."""

    def __init__(self) -> None:
        try:
            import pdg
        except ImportError:
            remedy = "Install the extra: pip install '.[pdg]' in combiner's checkout"
            raise input_error("the comparison with the PDG needs the package pdg", remedy) from None
        self._api = pdg.connect()
        self._unknown = (pdg.errors.PdgInvalidPdgIdError, pdg.errors.PdgNoDataError)
        self._listed: dict[str, list[Any]] = {}
        self.edition = str(self._api.edition)

    def compare(self, observables: Selected, problems: Problems) -> dict[str, PdgComparison]:
        """Compare those of some observables that name a PDG identifier. Each difference is a problem."""
        found = {}
        for measurement, names in observables.items():
            for name in (name for name in names if measurement.observables[name].pdg):
                with problems.gathering():
                    own = found[str(ObservableKey(measurement.id, name))] = self._compare(measurement, name)
                    if own.verdict != "agrees":
                        problems.add(*self._difference(name, own), measurement.at("observables", name))
        return found

    def _difference(self, name: str, comparison: PdgComparison) -> tuple[str, str]:
        place = f"under {comparison.pdg_id} in {self.edition}"
        if comparison.listed is None:
            cause = f"the PDG lists no result from this paper {place}"
            return cause, "Check the identifier, its 'place', and the 'doi'"
        cause = f"{name} is {comparison.ours}, but the PDG lists {comparison.listed} {place}"
        return cause, "Check it against the paper; a 'factor' converts to the PDG's quantity"

    def _compare(self, measurement: MeasurementDeclaration, name: str) -> PdgComparison:
        """Hold an observable against what is listed under its identifier for the measurement's paper."""
        entry, where = measurement.observables[name], measurement.at("observables", name, "pdg")
        assert entry.pdg
        if entry.value is None or entry.is_planned:
            raise input_error(f"{name} has no value to compare with the PDG's", "Remove 'pdg'", where)
        if entry.pdg.place != "average" and not (measurement.doi or measurement.inspire):
            cause = f"{name} names a PDG identifier, but nothing says which of the listed papers is meant"
            raise input_error(cause, "Give the measurement a 'doi' or an 'inspire' id", where)
        try:
            texts = list(self._texts(measurement, entry.pdg))
        except self._unknown:
            cause = f"the PDG's edition of {self.edition} has no identifier {entry.pdg.id}"
            raise input_error(cause, "Look it up in pdgLive", where) from None
        return compare_with_texts(entry, entry.pdg, texts)

    def _texts(self, measurement: MeasurementDeclaration, wanted: PdgEntry) -> Iterator[str]:
        quantity = self._api.get(wanted.id)
        if not hasattr(quantity, "get_measurements"):  # a particle or a heading
            return
        if wanted.place == "average":
            yield from (summary.value_text or "" for summary in quantity.summary_values())
            return
        if wanted.id not in self._listed:
            self._listed[wanted.id] = [(entry, entry.reference) for entry in quantity.get_measurements()]
        for listed, paper in self._listed[wanted.id]:
            same_doi = measurement.doi and (paper.doi or "").lower() == measurement.doi.lower()
            if not same_doi and not (measurement.inspire and paper.inspire_id == measurement.inspire):
                continue
            if wanted.place == "footnote":
                yield from (footnote.text for footnote in listed.footnotes())
            else:
                yield from (value.value_text for value in listed.values())


def compare_with_texts(entry: ObservableEntry, wanted: PdgEntry, texts: list[str]) -> PdgComparison:
    """The comparison with the nearest of the numbers in some texts. They agree if they round to the same digits."""
    assert entry.value is not None
    value, scale = entry.value * wanted.factor, abs(wanted.factor)
    counted = [size for source, size in entry.errors.items() if not wanted.sources or source in wanted.sources]
    sizes = [(up * scale, down * scale) for up, down in counted]
    errors = sizes if wanted.factor > 0 else [size[::-1] for size in sizes]
    ours = " ".join([f"{value:.6g}", *(f"+-{u:.6g}" if u == d else f"+{u:.6g}-{d:.6g}" for u, d in errors)])
    found = [quoted for text in texts for quoted in _numbers_in(text)]
    if not found:
        return PdgComparison(wanted.id, ours, None, "not listed")
    same_value = [quoted for quoted in found if _rounds_to(value, quoted.value, quoted.step)]
    if agreeing := [quoted for quoted in same_value if _same_errors(errors, quoted)]:
        return PdgComparison(wanted.id, ours, agreeing[0].text, "agrees")
    nearest = min(found, key=lambda quoted: abs(quoted.value - value))
    return PdgComparison(wanted.id, ours, nearest.text, "errors differ" if same_value else "value differs")


def _numbers_in(text: str) -> Iterator[_Quoted]:
    for match in _QUOTED.finditer(text):
        power = 10.0 ** int(match["power"] or 0)
        sizes = re.findall(_ERROR, match["errors"])
        errors = [(float(both or up) * power, float(both or down) * power) for both, up, down in sizes]
        step = 10.0 ** -len(match["value"].partition(".")[2]) * power
        yield _Quoted(" ".join(match[0].split()), float(match["value"]) * power, errors, step)


def _rounds_to(ours: float, printed: float, step: float) -> bool:
    return abs(ours - printed) <= 0.5001 * step


def _same_errors(ours: list[tuple[float, float]], quoted: _Quoted) -> bool:
    """Source by source or, if the two split the error in different ways, in total."""
    theirs, step = quoted.errors, quoted.step
    if len(ours) != len(theirs):
        step *= math.sqrt(max(len(ours), len(theirs)))
        ours, theirs = [_total(ours)], [_total(theirs)]
    pairs = zip(ours, theirs, strict=True)
    return all(_rounds_to(own[0], other[0], step) and _rounds_to(own[1], other[1], step) for own, other in pairs)


def _total(errors: list[tuple[float, float]]) -> tuple[float, float]:
    return math.hypot(*(up for up, _ in errors)), math.hypot(*(down for _, down in errors))
