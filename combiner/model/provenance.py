"""What measurements say about how far their numbers can be trusted."""

from collections.abc import Iterable, Iterator, Mapping

from combiner.errors import Problems, suggestion
from combiner.inputs.schema import AuditEntry, MeasurementDeclaration
from combiner.notices import Notice, Remark


def findings(measurement: MeasurementDeclaration) -> dict[str, AuditEntry]:
    """The entry of `audit` that is about each observable. Those that were not audited are absent."""
    found = {}
    for entry in measurement.audit:
        if not entry.observables and not entry.correlations:
            found = dict.fromkeys(measurement.observables, entry)
    return found | {name: entry for entry in measurement.audit for name in entry.observables}


def check_provenance(measurement: MeasurementDeclaration, problems: Problems) -> None:
    """`audit` and `pdg` must name what the file has, and an observable has one verdict."""
    matrices = {*measurement.correlations, *measurement.covariances}
    known = {"observables": set(measurement.observables), "correlations": matrices}
    seen: set[tuple[str, str]] = set()
    for index, entry in enumerate(measurement.audit):
        where = measurement.at("audit", index)
        subjects = [(key, name) for key in known for name in getattr(entry, key)]
        for key, name in subjects:
            if name not in known[key]:
                remedy = suggestion(name, known[key], "Remove it")
                problems.add(f"the audit names '{name}', which is not among the file's {key}", remedy, where)
        for key, name in subjects or [("", "all other observables")]:
            if (key, name) in seen:
                problems.add(f"the audit has two verdicts on {name}", "Keep one", where)
            seen.add((key, name))
    for name, observable in measurement.observables.items():
        if observable.pdg is None:
            continue
        for source in observable.pdg.sources:
            if source not in observable.errors:
                remedy = suggestion(source, observable.errors, "Remove it")
                problems.add(
                    f"{name} has no error source '{source}'", remedy, measurement.at("observables", name, "pdg")
                )


def recalled_remarks(used: Mapping[MeasurementDeclaration, Iterable[str]]) -> Iterator[Notice]:
    """Name each of some observables, by their measurement, that holds a number which was not read anywhere."""
    for measurement, names in used.items():
        found = findings(measurement)
        for name in dict.fromkeys(names):
            if name in found and found[name].verdict == "recalled":
                text = f"{measurement.id}:{name} holds a number that was recalled from memory, and not read."
                yield Remark("recalled-input", " ".join([text, *(found[name].notes or "").split()]))


def provenance_warnings(measurements: Iterable[MeasurementDeclaration]) -> Iterator[Notice]:
    for measurement in measurements:
        if measurement.corrected_by:
            text = f"The numbers of {measurement.id} have since been corrected. Use {measurement.corrected_by}."
            yield Notice("corrected-input", text)
        if measurement.status == "stand-in":
            text = (
                f"{measurement.id} is a stand-in that summarises its paper's result in place of the observables, so "
                "the result is approximate."
            )
            yield Remark("stand-in", text)
