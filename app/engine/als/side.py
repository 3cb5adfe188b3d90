"""The users or the products of a factorisation, and the passes over their vectors."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from app.engine.als.solver import improve_rows, sum_rows
from app.engine.arrays import Doubles, Floats
from app.engine.simd import aligned_zeros
from app.engine.sparse import SparseRows
from app.engine.threads import RowRange, over_ranges, row_ranges

_BLOCK_FLOATS = 65_536


@dataclass
class AlsSide:
    confidence: SparseRows
    regularization: np.float32
    ranges: list[RowRange]
    vectors: Floats
    gram: Doubles
    """XᵀX of the vectors X, as of the last `update_gram`, `transform` or `improve`."""

    @classmethod
    def of(cls, matrix: csr_array, factors: int, regularization: float) -> AlsSide:
        """The rows of `matrix`, with zero vectors."""
        rows = csr_array(matrix, dtype=np.float32)
        return cls(
            SparseRows.from_csr(rows),
            np.float32(regularization),
            row_ranges(rows.indptr, row_cost=factors // 4),
            aligned_zeros(rows.shape[0], factors),
            np.zeros((factors, factors)),
        )

    def update_gram(self) -> None:
        def gram(first: int, last: int) -> Floats:
            return self.vectors[first:last].T @ self.vectors[first:last]

        self.gram = np.sum(over_ranges(gram, self.ranges), axis=0, dtype=np.float64)

    def transform(self, matrix: Doubles) -> None:
        """Multiply the vectors by `matrix`, in place."""
        by = matrix.astype(np.float32, order="C")

        def multiply(first: int, last: int) -> None:
            _multiply(self.vectors[first:last], by)

        over_ranges(multiply, self.ranges)
        self.gram = matrix.T @ self.gram @ matrix

    def sum_from(self, other: AlsSide) -> None:
        """Set the vectors to the matrix of positive confidences times the other side's vectors."""

        def add(first: int, last: int) -> None:
            sum_rows(self.vectors[first:last], other.vectors, self.confidence.part(first, last))

        over_ranges(add, self.ranges)

    def improve(
        self, fixed: AlsSide, eigenvalues: Floats, basis: Doubles, relaxation: float, steps: int
    ) -> float:
        """Multiply the vectors by `basis`, and move each `steps` times. Returns the whole loss.

        The product and the new Gram matrix are taken while a range is in the processor's cache.
        """
        by = basis.astype(np.float32, order="C")

        def step(first: int, last: int) -> tuple[Floats, float]:
            rows, entries = self.vectors[first:last], self.confidence.part(first, last)
            _multiply(rows, by)
            work = aligned_zeros(2, len(by))
            for _ in range(steps):
                loss = improve_rows(
                    rows, fixed.vectors, eigenvalues, entries, self.regularization, relaxation, work
                )
            return rows.T @ rows, loss

        grams, losses = zip(*over_ranges(step, self.ranges), strict=True)
        self.gram = np.sum(grams, axis=0, dtype=np.float64)
        return float(sum(losses) + self.regularization * fixed.gram.trace())


def _multiply(rows: Floats, by: Floats) -> None:
    """In blocks, because NumPy copies whatever it multiplies in place."""
    size = max(_BLOCK_FLOATS // len(by), 1)
    for first in range(0, len(rows), size):
        rows[first : first + size] @= by
