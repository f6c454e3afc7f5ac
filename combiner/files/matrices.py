"""From a matrix as written to a full, checked array."""

from collections.abc import Sequence

import numpy as np

from combiner.arrays import Floats
from combiner.errors import refusal
from combiner.files.document import AnyDocument
from combiner.files.reader import KeyPath
from combiner.files.schema import Matrix

SYMMETRY_TOLERANCE = 1e-6
DIAGONAL_TOLERANCE = 1e-4


def square_matrix(rows: Matrix, names: Sequence[str], document: AnyDocument, path: KeyPath) -> Floats:
    """The symmetric matrix over `names` that is written, full or as a triangle, at `path` of a file."""
    size, lengths = len(names), [len(row) for row in rows]
    cells = [cell for row in rows for cell in row]
    matrix = np.zeros((size, size))
    if lengths == [size] * size:
        return _symmetric(np.array(rows), names, document, path)
    if lengths == list(range(size, 0, -1)):
        matrix[np.triu_indices(size)] = cells
    elif lengths == list(range(1, size + 1)):
        matrix[np.tril_indices(size)] = cells
    else:
        cause = f"the matrix has the wrong size for {size} observables: its rows hold {lengths} numbers"
        remedy = "Give the full matrix, or one triangle with the diagonal, and use decimal points"
        raise refusal(cause, remedy, document.at(*path))
    return matrix + matrix.T - np.diag(np.diag(matrix))


def correlation_matrix(rows: Matrix, names: Sequence[str], document: AnyDocument, path: KeyPath) -> Floats:
    """As `square_matrix`, with ones on the diagonal and nothing beyond one."""
    matrix = square_matrix(rows, names, document, path)
    for i in np.flatnonzero(np.abs(np.diag(matrix) - 1) > DIAGONAL_TOLERANCE):
        cause = f"the correlation of {names[i]} with itself is {matrix[i, i]:g}, not 1"
        raise refusal(cause, "Include the diagonal; a covariance belongs under 'covariances'", document.at(*path, i))
    np.fill_diagonal(matrix, 1)
    for i, j in np.argwhere(np.abs(matrix) > 1 + SYMMETRY_TOLERANCE):
        cause = f"the correlation of {names[i]} and {names[j]} is {matrix[i, j]:g}, beyond 1"
        raise refusal(cause, "Give a number between -1 and 1", document.at(*path, i))
    return matrix


def rectangular_matrix(rows: Matrix, shape: tuple[int, int], document: AnyDocument, path: KeyPath) -> Floats:
    """A block of correlations between two lists of observables."""
    if [len(row) for row in rows] != [shape[1]] * shape[0]:
        cause = f"the matrix has the wrong size for {shape[0]} rows and {shape[1]} columns"
        raise refusal(cause, "Give one list per row, with one number per column", document.at(*path))
    matrix = np.array(rows).reshape(shape)
    for i, j in np.argwhere(np.abs(matrix) > 1):
        cause = f"the correlation {matrix[i, j]:g} is beyond 1"
        raise refusal(cause, "Give a number between -1 and 1", document.at(*path, i))
    return matrix


def _symmetric(matrix: Floats, names: Sequence[str], document: AnyDocument, path: KeyPath) -> Floats:
    sizes = np.sqrt(np.abs(np.diag(matrix)))
    for i, j in np.argwhere(np.abs(matrix - matrix.T) > SYMMETRY_TOLERANCE * np.outer(sizes, sizes)):
        cause = (
            f"the matrix is not symmetric: row {names[i]}, column {names[j]} holds {matrix[i, j]:g}, "
            f"but row {names[j]}, column {names[i]} holds {matrix[j, i]:g}"
        )
        raise refusal(cause, "Correct one of the two, or give one triangle only", document.at(*path, j))
    return (matrix + matrix.T) / 2
