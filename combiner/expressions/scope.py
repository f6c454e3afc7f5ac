"""What each name in a file means, and the sympy expression for each piece of theory.

Expressions are built unevaluated from a checked syntax tree, so sympy computes nothing that a file asks for. A
parameter is a `Symbol`, a definition a `Symbol` or an applied `Function` named by its key, an argument a `Dummy`.
"""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import chain
from typing import Any, TypeAlias

import sympy

from combiner.errors import Location, Problems, input_error, listed, suggestion
from combiner.expressions.arguments import Member, place_arguments
from combiner.expressions.graph import FUNCTIONS
from combiner.expressions.limits import LimitPassed, counted
from combiner.expressions.private import OwnNames
from combiner.expressions.replacing import replaced_entries
from combiner.groups import reached_from
from combiner.inputs.fields import BadValue
from combiner.inputs.parameter import Parameter
from combiner.inputs.parser import (
    IMAGINARY_UNIT,
    MOST_CHARACTERS,
    Call,
    Operation,
    Syntax,
    parse,
    parse_signature,
    tokens,
)
from combiner.inputs.schema import FOLDERS, Declaration, DefinitionEntry, Files
from combiner.notices import Notice, Remark

MOST_ARGUMENTS = 100

INTEGRAL = sympy.Function("integral")
# A file may define functions with these names, which then take their place.
_OF_AMPLITUDES = {"abs": sympy.Abs, "arg": sympy.arg, "conj": sympy.conjugate, "re": sympy.re, "im": sympy.im}
_RESERVED = {*FUNCTIONS, "integral"} - _OF_AMPLITUDES.keys()
SYMPY_FUNCTIONS = {name: getattr(sympy, name) for name in _RESERVED - {"sqrt", "integral"}} | _OF_AMPLITUDES

_CONSTANTS = {"pi": sympy.pi, "deg": sympy.pi / 180, IMAGINARY_UNIT: sympy.I}
BUILT_IN = {*FUNCTIONS, *_CONSTANTS, "integral"}
_MOST_COMPARISONS = 30_000
_OTHER_SPELLINGS = {"ln": "log", "log10": "log(x)/log(10)", "pow": "x**y", "fabs": "abs", "arctan2": "atan2"} | {
    f"arc{name}": f"a{name}" for name in ("sin", "cos", "tan")
}
_OTHER_SPELLINGS |= {"sum": "sum(x[i] for i in 1..8)"} | dict.fromkeys(
    ["product", "prod"], "product(x[i] for i in 1..8)"
)
_OTHER_SPELLINGS |= {"conjugate": "conj", "real": "re", "imag": "im", "angle": "arg", "phase": "arg"}
_OTHER_SPELLINGS |= {name.title(): name for name in _OF_AMPLITUDES}
_OPERATORS = {"+": sympy.Add, "*": sympy.Mul, "**": sympy.Pow}
_function = cache(sympy.Function)


class UnknownName(BadValue):
    """A name that nothing declares, which another parameterisation might supply."""

    def __init__(self, name: str, cause: str, remedy: str) -> None:
        super().__init__(cause, remedy)
        self.name = name
        self.args = (name, cause, remedy)


@dataclass(frozen=True, eq=False)
class Definition:
    """An entry of `define`. `key` is unique in a model: the name, after the file's id if it is not shared."""

    key: str
    name: str
    arguments: tuple[sympy.Dummy, ...]
    entry: DefinitionEntry
    declaration: Declaration
    where: Location


# The arguments of a definition, and what each `MEASUREMENT:name` of an expression stands for.
_Bound: TypeAlias = Mapping[str, sympy.Expr | Definition]


class Scope:
    """The parameters, definitions and groups of a set of declarations. `Theory` collects its `warnings`."""

    def __init__(self, files: Files, parameters: Mapping[str, Parameter], problems: Problems) -> None:
        self.parameters = dict(parameters)
        self.aliases = {alias: name for name, parameter in parameters.items() for alias in parameter.aliases}
        self.definitions: dict[str, Definition] = {}
        self.shared: dict[str, Definition] = {}
        self.group_names = {group for declaration in files for group in declaration.groups}
        self.warnings: list[Notice] = []
        self._tokens = self._comparisons = 0
        self._own: dict[Declaration, dict[str, Definition]] = {declaration: {} for declaration in files}
        self.own_names = OwnNames(files)
        self._private = self.own_names.private
        self._files = files
        self._plain_members: dict[Member, sympy.Expr] = {}
        self._copied: set[str] = set()
        self._reached: dict[Declaration, list[Declaration]] = {}
        replaced = replaced_entries(files, problems)
        for declaration in files:
            self.warnings += declaration.origin.warnings
            for key, entry in declaration.define.items():
                with problems.gathering():
                    if (declaration, key) not in replaced:
                        self._declare(declaration, key, entry)
            self._check_names(declaration, problems)

    def expression(self, text: str, declaration: Declaration, arguments: tuple[sympy.Dummy, ...] = ()) -> sympy.Expr:
        """The sympy form of a text that is written in `declaration`. Raises `BadValue`."""
        self._tokens = counted(self._tokens, text)
        bound: dict[str, Any] = {argument.name: argument for argument in arguments}

        def stand_in(owner: Declaration, name: str) -> str:
            if declaration.id and declaration is not owner:
                remedy = "Define it in a parameterisation that both files use"
                raise self.own_names.refusal(name, [owner]) or BadValue(f"'{name}' belongs to {owner.id}", remedy)
            if name not in (own := [*self._private[owner], *self._own[owner]]):
                remedy = self.suggestion(name, own, "Write a shared name on its own")
                raise BadValue(f"{owner.id} has no private parameter or definition '{name}'", remedy)
            definition, word = self._own[owner].get(name), f"_{len(bound)}_{name}"
            bound[word] = definition if definition and definition.arguments else self._value(name, owner)
            return word

        return self._build(parse(self.own_names.replaced(text, stand_in)), declaration, bound)

    def canonical(self, name: str, declaration: Declaration | None = None) -> str:
        """The model's name for a parameter, as a file or a user spells it. Any other text stays as it is.

        A user may leave out the measurement of a private name that has no other meaning.
        """
        if declaration and name in (private := declaration.private_names):
            return private[name]
        owner, own = self.own_names.split(name)
        if not declaration and name not in self.aliases and len(self.own_names.keys(name)) == 1:
            with suppress(BadValue):
                owner = self._owner(name)
        return (owner and self._private[owner].get(own)) or self.aliases.get(name, name)

    def restart_limits(self) -> None:
        """Count what follows on its own."""
        self._tokens = self._comparisons = 0

    def named(self, name: str) -> Definition | None:
        """The definition that a user means by a key, by a shared name, or by the name of a measurement's own."""
        if name in self.definitions or name in self.parameters:
            return self.definitions.get(name)
        owner = self._owner(name)
        return self._own[owner].get(name) if owner else None

    def shared_name_warnings(self, text: str) -> Iterator[Notice]:
        """In a user's expression a shared name keeps its shared meaning, although a measurement gives it another."""
        for name in dict.fromkeys(tokens(text[:MOST_CHARACTERS])):
            holders = self._holders(name)
            own = [file.id for file in holders if file.kind == "measurement"]
            if own and (name in self.parameters or len(own) < len(holders)):
                yield Remark(
                    "shared-name-used",
                    f"Here {name} has its shared meaning, not the one that it has in {listed(own, 4)}.",
                )

    def _holders(self, name: str) -> list[Declaration]:
        return [
            file
            for file in self._files
            if name in self._own[file] or name in file.groups or name in self._private[file]
        ]

    def _owner(self, name: str) -> Declaration | None:
        """The measurement whose own definition or group an outsider means. A shared name comes first."""
        holders = self._holders(name)
        if not holders or name in self.parameters or any(file.kind != "measurement" for file in holders):
            return None
        if any(self._meaning(name, file) != self._meaning(name, holders[0]) for file in holders[1:]):
            remedy = "Write it out, or move it to a parameterisation that they share"
            if (own := self._own[holders[0]].get(name)) and not own.arguments:
                remedy = f"Choose one, as in {own.key}, or write it out"
            if keys := self.own_names.keys(name):
                remedy = f"Choose one, as in {keys[0]}"
            raise BadValue(f"'{name}' means different things in {listed(file.id for file in holders)}", remedy)
        return holders[0]

    def _meaning(self, name: str, measurement: Declaration) -> dict[str, Any]:
        """What a measurement says about a name, and about each of its own names behind that."""
        meaning: dict[str, Any] = {}
        waiting = [name]
        while waiting:
            if (word := waiting.pop()) in meaning:
                continue
            if definition := self._own[measurement].get(word):
                meaning[word] = _text(definition), definition.entry.unit
                waiting += tokens(definition.entry.expression)
            elif word in self._private[measurement]:
                meaning[word] = self._private[measurement][word]
            elif word in measurement.groups:
                meaning[word] = {member: tokens(text) for member, text in measurement.groups[word].items()}
                waiting += chain.from_iterable(meaning[word].values())
        return meaning

    def _used(self, declaration: Declaration) -> list[Declaration]:
        """A declaration and all below it, the nearest first."""
        if declaration not in self._reached:
            self._reached[declaration] = reached_from(self._files, declaration) if declaration.id else [*self._files]
        return self._reached[declaration]

    def _declare(self, declaration: Declaration, written: str, entry: DefinitionEntry) -> None:
        where = declaration.at("define", written)
        try:
            name, arguments = parse_signature(written)
        except BadValue as error:
            raise input_error(error.cause, error.remedy, where) from None
        if len(arguments) > MOST_ARGUMENTS:
            raise input_error(f"{name} has more than {MOST_ARGUMENTS} arguments", "Split it into definitions", where)
        is_parameter = (
            name in self.aliases or name in self._private[declaration] or (arguments and name in self.parameters)
        )
        if name in _RESERVED or name in _CONSTANTS or is_parameter:
            raise input_error(f"'{name}' already names a built-in or a parameter", "Choose another name", where)
        local = declaration.kind == "measurement"
        other = self._own[declaration].get(name) or (None if local else self.shared.get(name))
        # A file from another catalogue brings its own copy of a parameterisation, and is read with that copy.
        if other and (
            other.declaration is declaration or other.declaration.id != declaration.id or not _in_catalogue(declaration)
        ):
            raise input_error(f"'{name}' is defined twice, here and at {other.where}", "Remove or rename one", where)
        key = f"{declaration.id}:{name}" if local else f"{declaration.origin.path}:{name}" if other else name
        definition = Definition(key, name, tuple(map(sympy.Dummy, arguments)), entry, declaration, where)
        self.definitions[key] = self._own[declaration][name] = definition
        if other:
            self._copied.add(name)
        if other and _text(other) != _text(definition):
            text = (
                f"'{name}' is defined differently at {other.where}. "
                "Each file gets the definition from the file that it uses."
            )
            self.warnings.append(Remark("definitions-differ", text).about(where))
        if not local:
            self.shared.setdefault(name, definition)

    def _check_names(self, declaration: Declaration, problems: Problems) -> None:
        for name in _CONSTANTS.keys() & declaration.parameters.keys():
            problems.add(f"'{name}' is a built-in constant", "Choose another name", declaration.at("parameters", name))
        for name, key in self._private[declaration].items():
            if name in declaration.parameters and key != f"{declaration.id}:{name}":
                cause = f"'{name}' is an alias of {key}, and also names another parameter"
                problems.add(cause, "Rename one", declaration.at("parameters", name))
        for name in declaration.groups.keys() & {*declaration.parameters, *self._own[declaration], *_CONSTANTS}:
            problems.add(f"'{name}' names both a group and a value", "Rename one", declaration.at("groups", name))

    def _definition(self, name: str, declaration: Declaration) -> Definition | None:
        shared = self.shared.get(name)
        if not declaration.id:
            return self.named(name)
        if name in self._own[declaration]:
            return self._own[declaration][name]
        if shared is None or name not in self._copied:
            return shared
        copies = (self._own[file].get(name) for file in self._used(declaration) if file.id == shared.declaration.id)
        return next(filter(None, copies), shared)

    def _build(self, tree: Syntax, declaration: Declaration, bound: _Bound) -> sympy.Expr:
        if isinstance(tree, float):
            return sympy.Integer(tree) if tree.is_integer() and abs(tree) < 1e15 else sympy.Float(tree)
        if isinstance(tree, str):
            if isinstance(value := bound[tree] if tree in bound else self._value(tree, declaration), Definition):
                raise BadValue(f"'{value.key}' is a function", "Give its arguments in brackets")
            return value
        if isinstance(tree, Operation):
            operands = [self._build(operand, declaration, bound) for operand in tree.operands]
            return _OPERATORS[tree.operator](*operands, evaluate=False)
        if tree.function in _RESERVED:
            return self._built_in(tree, declaration, bound)
        own = bound.get(tree.function)
        definition = own if isinstance(own, Definition) else self._definition(tree.function, declaration)
        if tree.function in _OF_AMPLITUDES and not (definition and definition.arguments):
            return self._built_in(tree, declaration, bound)
        if definition is None and tree.function not in (
            *self.parameters,
            *self._private[declaration],
            *bound,
            *_CONSTANTS,
        ):
            known = chain(
                FUNCTIONS, _OF_AMPLITUDES, (other.name for other in self._visible(declaration) if other.arguments)
            )
            remedy = self.suggestion(tree.function, known, "Define it, or add its parameterisation to 'uses'")
            if tree.function in _OTHER_SPELLINGS:
                remedy = f"Write {_OTHER_SPELLINGS[tree.function]}"
            raise UnknownName(tree.function, f"the function '{tree.function}' is not defined", remedy)
        if definition is None or not definition.arguments:
            raise BadValue(f"'{tree.function}' is not a function", "Write '*' before the bracket for a product")
        return _function(definition.key)(*self._arguments(tree, definition, declaration, bound), evaluate=False)

    def _value(self, name: str, declaration: Declaration) -> sympy.Expr:
        if name in _CONSTANTS:
            return _CONSTANTS[name]
        name = self._private[declaration].get(name) or (
            self.aliases.get(name, name) if declaration.id else self.canonical(name)
        )
        definition = self._definition(name, declaration)
        if definition and not definition.arguments:
            return sympy.Symbol(definition.key, real=True)
        if definition or (name in FUNCTIONS and name not in self.parameters):
            raise BadValue(f"'{name}' is a function", "Give its arguments in brackets")
        if name in self.parameters:
            return sympy.Symbol(name, real=True)
        if self._group(name, declaration):
            raise BadValue(f"'{name}' is a group of arguments", "Pass it, on its own, to a defined function")
        groups = (group for file in self._used(declaration) for group in file.groups)
        definitions = (other.name for other in self._visible(declaration) if not other.arguments)
        parameters = (own for own in self.parameters if ":" not in own or not declaration.id)
        known = chain(parameters, self._private[declaration], groups, definitions)
        remedy = self.suggestion(name, known, "Declare it under 'parameters', or add its parameterisation to 'uses'")
        if refusal := self.own_names.refusal(name):
            raise UnknownName(name, refusal.cause, refusal.remedy)
        if name in ("i", "I", "j"):
            remedy = f"Write 1j for the imaginary unit, or declare {name} under 'parameters'"
        raise UnknownName(name, f"the name '{name}' is not declared", remedy)

    def suggestion(self, name: str, known: Iterable[str], otherwise: str) -> str:
        """The nearest known name, until so many were compared that the user would be kept waiting."""
        names = list(known) if self._comparisons < _MOST_COMPARISONS else []
        self._comparisons += len(names)
        return suggestion(name, names, otherwise)

    def _visible(self, declaration: Declaration) -> Iterator[Definition]:
        yield from self._own[declaration].values()
        yield from (self.shared if declaration.id else self.definitions).values()

    def _built_in(self, call: Call, declaration: Declaration, bound: _Bound) -> sympy.Expr:
        count = {"integral": 4, "atan2": 2}.get(call.function, 1)
        if len(call.arguments) != count or call.keywords:
            cause = (
                f"{call.function} takes {count} unnamed argument{'s' if count > 1 else ''}, not {len(call.arguments)}"
            )
            raise BadValue(cause, "Correct the call; a decimal comma must be a point")
        if call.function == "integral":
            integrand, name, *ends = call.arguments
            if not isinstance(name, str):
                raise BadValue("the variable of an integral must be a name", "Write integral(f(w), w, lo, hi)")
            variable = sympy.Dummy(name)
            inner = self._build(integrand, declaration, {**bound, name: variable})
            return INTEGRAL(inner, variable, *(self._build(end, declaration, bound) for end in ends))
        arguments = [self._build(argument, declaration, bound) for argument in call.arguments]
        if call.function == "sqrt":
            return sympy.Pow(arguments[0], sympy.S.Half, evaluate=False)
        return SYMPY_FUNCTIONS[call.function](*arguments, evaluate=False)

    def _group(self, name: Syntax, declaration: Declaration) -> Declaration | None:
        """The file whose group a name means: the nearest one used, unless a nearer one declares a value."""
        if not isinstance(name, str):
            return None
        for file in self._used(declaration):
            if file is not declaration and file.kind == "measurement":
                continue
            if name in file.parameters or name in self._own[file]:
                return None
            if name in file.groups:
                return file
        owner = None if declaration.id else self._owner(name)
        return owner if owner and name in owner.groups else None

    def _arguments(
        self, call: Call, definition: Definition, declaration: Declaration, bound: _Bound
    ) -> list[sympy.Expr]:
        def home_of(tree: Syntax) -> Declaration | None:
            return None if isinstance(tree, str) and tree in bound else self._group(tree, declaration)

        names = [argument.name for argument in definition.arguments]
        placed, dropped = place_arguments(call, names, home_of)
        values = {
            name: self._member(value) if isinstance(value, Member) else self._build(value, declaration, bound)
            for name, value in placed.items()
        }
        for member, name in dropped:
            with suppress(BadValue):
                if self._member(member) == values[name]:
                    continue
            used = placed[name]
            given = f"{used.text} from the group {used.group}" if isinstance(used, Member) else values[name]
            text = (
                f"{call.function} takes {name} = {given}, and ignores {member.name} = {member.text} of the group "
                f"{member.group}. To choose, name it in the call, as in {name}={member.text}."
            )
            self.warnings.append(Notice("group-member-dropped", text))
        return [values[name] for name in names]

    def _member(self, member: Member) -> sympy.Expr:
        if member in self._plain_members:
            return self._plain_members[member]
        try:
            value = self.expression(member.text, member.home)
        except BadValue as error:
            if isinstance(error, LimitPassed) or error.key:
                raise
            cause = f"in the group {member.group} at {member.home.at('groups', member.group)}, {error.cause}"
            raise BadValue(cause, error.remedy, key=member.group) from None
        if not value.args:  # larger ones must count towards the limit each time
            self._plain_members[member] = value
        return value


def _in_catalogue(declaration: Declaration) -> bool:
    return FOLDERS[declaration.kind] in declaration.origin.folder.parts


def _text(definition: Definition) -> Any:
    """A definition without its spacing or the names of its arguments."""
    places = {argument.name: index for index, argument in enumerate(definition.arguments)}
    return [places.get(token, token) for token in tokens(definition.entry.expression)]
