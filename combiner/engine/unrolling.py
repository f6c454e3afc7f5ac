"""A tape's arithmetic as machine code, with which a fit takes about two thirds of the time.

Each stretch of simple instructions becomes a function without loops, which the tape then calls. It does the same
operations in the same order, so no result depends on whether, or when, a tape was unrolled.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias

import llvmlite.binding as llvm
import numpy as np

from combiner.engine.kernel_cache import linked, target_machine, vector_bytes
from combiner.engine.records import INSTRUCTION_LENGTH, LANE_BYTES, Code, Operation

# A function has about so many operations: LLVM takes disproportionately long over more.
_STRETCH = 150
# A term with more operations stays with the kernel, whose loops suit it better.
_LARGEST_TERM = 1000
# More operations would take too long to compile, and too much memory.
_MOST_OPERATIONS = 150_000

Instruction: TypeAlias = list[int]
# The row and the register of each entry in a column of [J r] that is not zero.
Column: TypeAlias = list[list[int]]


@dataclass(frozen=True)
class _Term:
    """A term, read from the description that `program._describe` made. `targets` is indexed as the pairs are there."""

    columns: list[Column]
    targets: list[int]
    width: int

    @classmethod
    def read(cls, code: Code, start: int) -> "_Term":
        width, count = code.terms[start : start + 2].tolist()
        heads, targets = np.split(code.terms[start + 2 :], [3 * count])
        columns = [code.terms[begin:end].reshape(-1, 2).tolist() for begin, end, _ in heads.reshape(-1, 3)]
        return cls(columns, targets[: count * (count + 2) // 2].tolist(), width)

    @property
    def operations(self) -> int:
        """About how many there are."""
        return sum(map(len, self.columns)) * (self.width + len(self.columns) // 2)

    def pairs(self) -> Iterator[tuple[int, int, int]]:
        """Two columns, and the entry of the matrix to which their product is added."""
        for own in range(len(self.columns)):
            first = own // 2 * (own // 2 + 1) * 2
            yield from ((own, other, self.targets[first + 2 * other + own % 2]) for other in range(own + 1))


def unrolled(code: Code) -> tuple[Code, Any]:
    """The code with calls in place of its arithmetic, and the object that keeps the called functions in memory."""
    instructions = code.instructions.reshape(-1, INSTRUCTION_LENGTH).tolist()
    terms = {each[2]: _Term.read(code, each[2]) for each in instructions if each[0] == Operation.term}
    functions: list[str] = []
    tape: list[Instruction] = []
    # The tape is read backwards, so that it is known which registers a later instruction reads.
    needed: set[int] = set()
    for stretch, is_simple in reversed(list(_stretches(instructions, terms))):
        results = {result for operation, result, *_ in stretch if operation != Operation.term} & needed
        if is_simple:
            tape.append([Operation.call, len(functions), 0, 0, vector_bytes()])
            functions.append(_Function(code).written(f"part{len(functions)}", stretch, terms, results))
        else:
            tape += stretch
        for operation, result, *operands in reversed(stretch):
            if operation == Operation.term:
                needed.update(register for column in terms[operands[0]].columns for _, register in column)
            else:
                if is_simple:
                    needed.discard(result)
                needed.update(operands)
    module = llvm.parse_assembly("\n".join([_Function(code).declaration, *functions]))
    engine = linked(target_machine(optimisation=1).emit_object(module))
    for call in tape:
        if call[0] == Operation.call:
            call[2:4] = divmod(engine.get_function_address(f"part{call[1]}"), 2**32)
    return code._replace(instructions=np.array(tape[::-1], dtype=np.uint32), instruction_count=len(tape)), engine


def _stretches(instructions: list[Instruction], terms: dict[int, _Term]) -> Iterator[tuple[list[Instruction], bool]]:
    """The tape in pieces: stretches that are simple enough to unroll, and single instructions that are not."""
    stretch: list[Instruction] = []
    length = total = 0
    for instruction in instructions:
        operations = terms[instruction[2]].operations if instruction[0] == Operation.term else 1
        is_simple = instruction[0] in (Operation.fma, Operation.reciprocal, Operation.term)
        is_simple &= operations <= _LARGEST_TERM and total < _MOST_OPERATIONS
        if stretch and (not is_simple or length + operations > _STRETCH):
            yield stretch, True
            stretch, length = [], 0
        if is_simple:
            stretch.append(instruction)
            length, total = length + operations, total + operations
        else:
            yield [instruction], False
    if stretch:
        yield stretch, True


class _Function:
    """Writes one function in LLVM's language. It works on as many lanes as one of the processor's vectors holds."""

    def __init__(self, code: Code) -> None:
        self._code, size = code, code.weights.itemsize
        self._number = "float" if size == 4 else "double"
        self._vector = f"<{vector_bytes() // size} x {self._number}>"
        self._fmuladd = f"{self._vector} @llvm.fmuladd.v{vector_bytes() // size}f{8 * size}"
        self.declaration = f"declare {self._fmuladd}({', '.join(3 * [self._vector])})"
        self._lines: list[str] = []
        self._values: dict[int, str] = {}

    def written(self, name: str, stretch: list[Instruction], terms: dict[int, _Term], results: set[int]) -> str:
        """Of the registers that it sets, only the `results` are stored."""
        last = {result: place for place, (operation, result, *_) in enumerate(stretch) if operation != Operation.term}
        for place, (operation, result, a, b, c) in enumerate(stretch):
            if operation == Operation.term:
                self._add_term(terms[a], b)
                continue
            if operation == Operation.fma:
                self._values[result] = self._fma(self._register(a), self._register(b), self._register(c))
            else:
                self._values[result] = self._new(f"fdiv {self._vector} {self._constant(1.0)}, {self._register(a)}")
            if result in results and last[result] == place:
                self._store("%registers", result, self._values[result])
        head = f"define void @{name}(ptr noalias %registers, ptr noalias %matrix) nounwind {{"
        return "\n".join([head, *self._lines, "ret void", "}"])

    def _add_term(self, term: _Term, offset: int) -> None:
        """As the kernel's `_add_term` does."""
        products: dict[tuple[int, int], str] = {}
        for own, other, target in term.pairs():
            if target == self._code.matrix_size:
                continue
            total = self._load("%matrix", target)
            for row, register in term.columns[other]:
                if (own, row) not in products:
                    product = self._constant(0.0)
                    for own_row, own_register in term.columns[own]:
                        weight = self._code.weights[offset + own_row * term.width + row]
                        product = self._fma(self._register(own_register), self._constant(weight), product)
                    products[own, row] = product
                total = self._fma(self._register(register), products[own, row], total)
            self._store("%matrix", target, total)

    def _new(self, operation: str) -> str:
        name = f"%v{len(self._lines)}"
        self._lines.append(f"{name} = {operation}")
        return name

    def _fma(self, a: str, b: str, c: str) -> str:
        return self._new(f"call {self._fmuladd}({self._vector} {a}, {self._vector} {b}, {self._vector} {c})")

    def _constant(self, number: float) -> str:
        """LLVM takes a number of either precision as the bits of a double."""
        return f"splat ({self._number} 0x{np.float64(number).view(np.uint64):016X})"

    def _register(self, register: int) -> str:
        if register not in self._values:
            self._values[register] = self._load("%registers", register)
        return self._values[register]

    def _address(self, array: str, entry: int) -> str:
        return f"ptr {self._new(f'getelementptr i8, ptr {array}, i64 {entry * LANE_BYTES}')}, align {vector_bytes()}"

    def _load(self, array: str, entry: int) -> str:
        return self._new(f"load {self._vector}, {self._address(array, entry)}")

    def _store(self, array: str, entry: int, value: str) -> None:
        address = self._address(array, entry)
        self._lines.append(f"store {self._vector} {value}, {address}")
