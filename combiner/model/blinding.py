"""Blinding. The fitted parameter is the true one plus an offset, so that no analysis ever sees the true value.

The theory of every observable takes the offset off again. What may be done with such a model is decided in
`analyses/blind.py`.
"""

import hashlib
import math
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import replace

from combiner.arguments import option_text
from combiner.errors import Problems, listed
from combiner.groups import backwards, reached_from
from combiner.inputs.catalogue import Catalogue
from combiner.inputs.parameter import Blind, Parameter
from combiner.inputs.schema import Declaration
from combiner.model.edges import defined_bounds
from combiner.model.model import Model
from combiner.model.private import unknown_parameter
from combiner.notices import Notice, without_effect

# In degrees. The offset stays away from 0 and from 180, where the copy of an ambiguity would show the true value.
_ANGLE_OFFSETS = (30.0, 150.0)
_DEFAULT_SCALE = 1000.0


def blinded(model: Model, unblind: bool, catalogue: Catalogue, problems: Problems) -> Model:
    """The model with the offsets that its files ask for. With `unblind` the entries are only checked."""
    statements = _statements(model, problems)
    if unblind:
        if statements:
            return model
        return replace(model, notices=(*model.notices, *without_effect(["unblind"], "no file blinds a parameter")))
    parameters = dict(model.parameters)
    is_whole = all(len(model.selection.observables.get(m, ())) == len(m.observables) for m in model.selection.reached)
    for name, stated in statements.items():
        if not model.constraining(name):
            if is_whole and (own := [(file, key) for file, key in stated if file.kind != "parameterisation"]):
                cause = f"no observable depends on {name}, so nothing would be blind"
                problems.add(cause, "Name a parameter that is fitted", own[0][0].at("blind", own[0][1]))
            continue
        blind = _blind(model, parameters[name], stated, catalogue)
        for cause, remedy in _obstacles(model, parameters[name], blind):
            problems.add(cause, remedy, blind.where)
        parameters[name] = replace(parameters[name], blind=blind)
    model = replace(model, parameters=parameters)
    if not model.blind:
        return model
    text = (
        f"BLIND: every value of {listed(model.blind)} here, printed or asked for, is shifted by a hidden offset. "
        "Errors and other parameters are not. The values of the inputs that depend on it are withheld."
    )
    nodes = model.nodes
    silent = (
        replace(o, shape=o.shape.blinded(o)) if o.shape and o.key in model.withheld else o for o in model.observables
    )
    model = replace(model, observables=tuple(silent))
    model = _substituted(model, {nodes.input(name): true_node(model, name) for name in model.blind})
    return replace(model, title=f"{model.title} [BLIND]", notices=(Notice("blind", text), *model.notices))


def without_offsets(model: Model) -> Model:
    """The model in the true values, for laying out a search. Nothing that is reported may come from it."""
    nodes = model.nodes
    plain = _substituted(model, {true_node(model, name): nodes.input(name) for name in model.blind})
    return replace(plain, parameters={name: replace(p, blind=None) for name, p in model.parameters.items()})


def true_node(model: Model, name: str) -> int:
    """The node of a parameter with its offset taken off."""
    return model.nodes.add(model.nodes.input(name), model.nodes.constant(-model.parameters[name].offset))


def _substituted(model: Model, replacements: Mapping[int, int]) -> Model:
    roots = model.nodes.substitute([o.theory.node for o in model.observables], replacements)
    pairs = zip(model.observables, roots, strict=True)
    return replace(model, observables=tuple(replace(o, theory=replace(o.theory, node=node)) for o, node in pairs))


def _statements(model: Model, problems: Problems) -> dict[str, list[tuple[Declaration, str]]]:
    """For each parameter, the files that blind it and their spelling of it. Files that are left out count too."""
    found: dict[str, list[tuple[Declaration, str]]] = {}
    for file in model.selection.read:
        for written, entry in file.blind.items():
            name, where = model.canonical(written, file), file.at("blind", written)
            if name in model.theory.scope.shared:
                problems.add(
                    f"{name} is a definition here, not a parameter", "Blind the parameters that it depends on", where
                )
            elif name in model.parameters:
                found.setdefault(name, []).append((file, written))
                first, key = found[name][0]
                if (_words(entry.phrase), entry.scale) != (_words(first.blind[key].phrase), first.blind[key].scale):
                    cause = f"{name} is blinded with another phrase or scale at {first.at('blind', key)}"
                    problems.add(cause, "Use the same in both", where)
                if entry.scale and model.parameters[name].is_angle:
                    problems.add(f"{name} is an angle, whose offset needs no 'scale'", "Remove it", where)
            elif name not in model.selection.dropped_parameters:
                problems.add(*unknown_parameter(name, model, "Name one that is fitted", " to blind"), where)
    return found


def _words(phrase: str) -> str:
    return " ".join(unicodedata.normalize("NFC", phrase).split())


def _blind(model: Model, parameter: Parameter, stated: list[tuple[Declaration, str]], catalogue: Catalogue) -> Blind:
    """The offset follows from the phrase, the name and the scale. Stores and saved results rely on this recipe."""
    file, written = stated[0]
    entry, files = file.blind[written], [file for file, _ in stated]
    scale = None if parameter.is_angle else entry.scale or _declared_scale(model, parameter.name, files)
    secret = hashlib.sha256(f"{parameter.name}\n{scale!r}\n{_words(entry.phrase)}".encode()).digest()
    low, high = _ANGLE_OFFSETS if scale is None else (scale, 2 * scale)
    size = low + (high - low) * int.from_bytes(secret[:6]) / 2**48
    return Blind(
        offset=size if secret[6] % 2 else -size,
        scale=scale,
        tag=hashlib.sha256(secret).hexdigest()[:12],
        unpublished=_unpublished(model, files, catalogue),
        where=file.at("blind", written),
    )


def _declared_scale(model: Model, name: str, files: list[Declaration]) -> float:
    """A power of ten, so that it survives most edits of `range` and `start`.

    Only the files that blind, and those below them, have a say in it: neither the data nor what they are joined with.
    """
    below = reached_from(model.selection.read, *files)
    entries = [file.parameters[written] for file in below if (written := file.declared.get(name))]
    widths = [entry.range[1] - entry.range[0] for entry in entries if entry.range]
    size = max(widths or [abs(entry.start or 0.0) for entry in entries], default=0.0)
    if not 1e-300 < size < 1e300:
        return _DEFAULT_SCALE
    return float(f"1e{math.ceil(math.log10(size) - 1e-9) + 1}")


def _unpublished(model: Model, files: list[Declaration], catalogue: Catalogue) -> frozenset[str]:
    """The measurements whose result is the secret: those that blind, or else all that are not in our catalogue."""
    if stating := frozenset(file.id for file in files if file.kind == "measurement"):
        return stating
    read = model.selection.read
    below = set(reached_from(read, *(file for file in files if file.kind == "combination")))
    users = set(reached_from(backwards(read), *(file for file in files if file.kind == "parameterisation")))
    return frozenset(m.id for m in model.selection.reached if m in below | users and not catalogue.is_built_in(m))


def _obstacles(model: Model, parameter: Parameter, blind: Blind) -> Iterator[tuple[str, str]]:
    """Each number that is known in true values and can show up in a result gives the offset away."""
    name, unblind = parameter.name, option_text("unblind", True)
    if name in model.fixed:
        yield (
            f"{name} is blind and fixed, so chi2 would reveal how far its true value is from the fixed one",
            f"Free it and scan it, or use {unblind}",
        )
    if name in model.within:
        yield (
            f"{name} is blind and kept 'within' a region, whose ends would reveal the offset",
            f"Choose the solution by another parameter, or use {unblind}",
        )
    if name in model.columns and (defined_bounds(model) != model.bounds)[:, model.columns[name]].any():
        yield (
            f"{name} is blind, and the theory ends at a known value of it, which would reveal the offset",
            "Blind a parameter without such an edge, such as its root",
        )
    if any(map(math.isfinite, parameter.limits)):
        yield (
            f"{name} is blind and has 'limits', which would reveal the offset",
            f"Remove them while it is blind, or cancel them in a combination with 'parameters: {{{name}: "
            "{limits: [null, null]}}'",
        )
    kept = {measurement.id: len(names) for measurement, names in model.selection.observables.items()}
    cut = [m for m in sorted(blind.unpublished) if kept.get(m, 0) < len(model.declarations[m].observables)]
    if cut and blind.unpublished.isdisjoint(model.constraining(name)):
        yield (
            f"without {listed(cut)} only known results constrain {name}, and shifting those would reveal the offset",
            "Fit the others in a combination that does not name the blind file",
        )
