"""The table of theory: the formula of each observable, and of each definition that those use."""

from collections import Counter
from collections.abc import Sequence

import sympy

from combiner.model.model import Model
from combiner.notices import Notice
from combiner.render.blocks import Cell, Mathematics, Record, Table, TableContent
from combiner.render.formulas import FormulaPrinter, Parts, in_runs, name_as_symbol, name_as_typed
from combiner.render.latex import portable
from combiner.render.mathml import as_mathml


def theory_sheet(model: Model) -> TableContent:
    theory, warnings = model.theory, list[Notice]()
    used = set(theory.definitions_behind(observable.theory.expression for observable in model.observables))
    definitions = [definition for key, definition in theory.scope.definitions.items() if key in used]
    expressions = [
        *(observable.theory.expression for observable in model.observables),
        *(theory.bodies[key] for key in used),
    ]
    named = {symbol.name for expression in expressions for symbol in expression.free_symbols}
    labels = {name: (name, parameter.latex) for name, parameter in model.parameters.items() if name in named}
    for owner, private in theory.scope.own_names.private.items():
        # Each row names its measurement, so the label need not.
        labels |= {
            key: (own, owner.parameters[own].latex)
            for own, key in private.items()
            if key in labels and own in owner.parameters
        }
    for definition in definitions:
        # A definition that replaces a parameter keeps that parameter's label.
        replaced = labels.get(definition.key, (None, None))[1]
        labels[definition.key] = definition.name, definition.entry.latex or replaced
    symbols = _symbols(labels, warnings)

    def printer(expression: sympy.Expr, arguments: Sequence[sympy.Dummy] = ()) -> FormulaPrinter:
        """A label that looks like an argument, or like the variable of an integral, gives way to its name."""
        bound = {_look(name_as_symbol(dummy.name)) for dummy in (*arguments, *expression.atoms(sympy.Dummy))}
        if not bound:
            return FormulaPrinter(symbols)
        alike = {key: name_as_typed(labels[key][0]) for key, parts in symbols.items() if _look(parts) in bound}
        return FormulaPrinter(symbols | alike)

    rows, defined, records = [], [], list[Record]()
    for observable in model.observables:
        label, text = _label(observable.label, observable.latex, warnings), " ".join(observable.theory.text.split())
        expression = observable.theory.expression
        name = _typeset(observable.name, label) if label else observable.name
        rows.append([observable.measurement, name, _typeset(text, printer(expression).parts(expression))])
        records.append(["observable", observable.measurement, observable.name, text])
    for definition in definitions:
        body = theory.bodies[definition.key]
        own = printer(body, definition.arguments)
        left, signature = symbols[definition.key], definition.name
        if definition.arguments:
            left = own.call(left, definition.arguments)
            signature += f"({', '.join(argument.name for argument in definition.arguments)})"
        first, *rest = own.parts(body)
        text, file = " ".join(definition.entry.expression.split()), definition.declaration.id
        defined.append([file, _typeset(f"{signature} = {text}", [*left, f"= {first}", *rest])])
        records.append(["definition", file, signature, text])

    has_angles = any(entry.is_angle for entry in model.observables) or any(
        model.parameters[name].is_angle for name in named & model.parameters.keys()
    )
    title = "Theory, with angles in radians" if has_angles else "Theory"
    if scales := dict.fromkeys(source for entry in model.observables for source in entry.scalings):
        title += f". The factors of the normalisations are not shown: {', '.join(scales)}"
    tables = [Table(["measurement", "observable", "theory"], rows, title=title, grouped=True)]
    if defined:
        tables.append(Table(["file", "definition"], defined, title="Definitions that the theory uses", grouped=True))
    return TableContent(tables, [["kind", "file", "name", "theory"], *records], tuple(warnings))


def _symbols(labels: dict[str, tuple[str, str | None]], warnings: list[Notice]) -> dict[str, Parts]:
    """The symbol of each key, from its name and label. Different names that would look alike appear as typed."""
    symbols = {key: _label(name, latex, warnings) or name_as_symbol(name) for key, (name, latex) in labels.items()}
    looks = {key: _look(parts) for key, parts in symbols.items()}
    names = Counter(look for look, _ in {(look, labels[key][0]) for key, look in looks.items()})
    return {key: parts if names[looks[key]] == 1 else name_as_typed(labels[key][0]) for key, parts in symbols.items()}


def _look(parts: Parts) -> str:
    return "".join(parts).replace("{", "").replace("}", "")


def _label(name: str, latex: str | None, warnings: list[Notice]) -> Parts | None:
    """A user's label as mathematics, if it is of a kind that every format can show."""
    if not latex or not latex.strip("$ "):
        return None
    parts = latex.split("$") if "$" in latex else ["", latex, ""]
    parts[::2] = (rf"\textrm{{{text}}}" if text else "" for text in parts[::2])
    label = " ".join(portable("".join(parts)).split())
    if len(parts) % 2 and as_mathml(label):
        return [label]
    warnings.append(Notice("label-not-typeset", f"The label {latex} cannot be typeset, so '{name}' is shown instead."))
    return None


def _typeset(text: str, parts: Parts) -> Cell:
    """A formula that cannot be typeset, such as one with a name in an unusual script, stays as it was typed."""
    runs = [portable(run) for run in in_runs(parts)]
    elements = [element for run in runs if (element := as_mathml(run))]
    if len(elements) < len(runs):
        return Cell(text)
    cell = Mathematics(text)
    cell.runs, cell.mathml = runs, " ".join(elements)
    return cell
