"""The entries that hold a matrix."""

from typing import Annotated, Any, TypeAlias

from pydantic import (
    BeforeValidator,
    Field,
    model_validator,
)

from combiner.inputs.entry import Entry
from combiner.inputs.fields import BadValue

Cells: TypeAlias = str | list[str | list[str | None]]


def to_cells(data: Any) -> Any:
    rows = data if isinstance(data, list) else [data]
    cells = (cell for row in rows for cell in (row if isinstance(row, list) else [row]))
    if None in rows or not all(cell is None or isinstance(cell, str) for cell in cells):
        raise BadValue("this is not a matrix", "Give a list of rows, a block of text after '|', or a file's name")
    return data


class MatrixEntry(Entry):
    """A matrix as rows or as pasted text, or in a file beside this one. Its cells stay text until it is used."""

    matrix: Annotated[Cells, BeforeValidator(to_cells)] | None = None
    file: str | None = None
    percent: bool = False

    @model_validator(mode="after")
    def _one_place(self) -> "MatrixEntry":
        if (self.matrix is None) == (self.file is None):
            raise BadValue("a matrix needs either 'matrix' or 'file'", "Give one of the two")
        return self


class SquareMatrixEntry(MatrixEntry):
    """`labels` names the observables of its rows and columns, in order."""

    labels: list[str] = Field(default_factory=list)


class CrossCorrelationEntry(MatrixEntry):
    source: str
    rows: list[str] = Field(min_length=1)
    columns: list[str] = Field(min_length=1)
