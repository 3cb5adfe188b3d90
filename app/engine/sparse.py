"""The one sparse matrix type. Kernels cannot take SciPy's, but they can take this."""

from typing import NamedTuple

import numpy as np
lazy from scipy.sparse import csr_array

from app.engine.arrays import Floats, Ints, Longs
from app.engine.jit import kernel


class SparseRows(NamedTuple):
    """Compressed sparse rows: row n is `columns[starts[n]:starts[n + 1]]`, with its `values`.

    Entries keep the order they were given in, and a stored zero is a value like any other.
    """

    starts: Ints
    columns: Ints
    values: Floats

    @classmethod
    def from_csr(cls, matrix: csr_array) -> SparseRows:
        return cls(
            matrix.indptr.astype(np.int32, copy=False),
            matrix.indices.astype(np.int32, copy=False),
            matrix.data.astype(np.float32, copy=False),
        )

    @classmethod
    def from_lengths(cls, lengths: Ints | Longs, columns: Ints, values: Floats) -> SparseRows:
        """From entries that already stand row after row."""
        return cls(np.append(0, np.cumsum(lengths)).astype(np.int32), columns, values)

    @classmethod
    def from_entries(cls, rows: Ints, columns: Ints, values: Floats, row_count: int) -> SparseRows:
        """From entries in any order."""
        by_row = cls.from_lengths(
            np.bincount(rows, minlength=row_count),
            np.empty(len(rows), np.int32),
            np.empty(len(rows), np.float32),
        )
        _deal(
            np.ascontiguousarray(rows, np.int32),
            np.ascontiguousarray(columns, np.int32),
            np.ascontiguousarray(values, np.float32),
            by_row._replace(starts=by_row.starts.copy()),
        )
        return by_row

    @property
    def lengths(self) -> Ints:
        return np.diff(self.starts)

    @property
    def row_numbers(self) -> Ints:
        """Each entry's row."""
        return np.repeat(np.arange(len(self.starts) - 1, dtype=np.int32), self.lengths)

    def row(self, number: int) -> tuple[Ints, Floats]:
        """The columns and values of one row."""
        entries = slice(self.starts.item(number), self.starts.item(number + 1))
        return self.columns[entries], self.values[entries]

    def first_of_each_row(self, most: int) -> SparseRows:
        kept = np.arange(len(self.columns)) - self.starts[self.row_numbers] < most
        lengths = np.minimum(self.lengths, most)
        return SparseRows.from_lengths(lengths, self.columns[kept], self.values[kept])

    def part(self, first: int, last: int) -> SparseRows:
        """The rows from `first` up to `last`, without a copy."""
        return SparseRows(self.starts[first : last + 1], self.columns, self.values)

    def take(self, numbers: Ints) -> SparseRows:
        """These rows, in this order."""
        lengths = self.lengths[numbers]
        shifts = self.starts[numbers] - (np.cumsum(lengths) - lengths)
        entries = np.repeat(shifts, lengths) + np.arange(lengths.sum())
        return SparseRows.from_lengths(lengths, self.columns[entries], self.values[entries])

    def transposed(self, column_count: int) -> SparseRows:
        return SparseRows.from_entries(self.columns, self.row_numbers, self.values, column_count)

    def to_csr(self, column_count: int) -> csr_array:
        """For training only, since a serving process does without SciPy."""
        shape = len(self.starts) - 1, column_count
        return csr_array((self.values, self.columns, self.starts), shape)


@kernel
def _deal(rows: Ints, columns: Ints, values: Floats, into: SparseRows) -> None:
    """A counting sort. Each of `into.starts` moves on as its row fills."""
    for entry in range(len(rows)):
        place = into.starts[rows[entry]]
        into.starts[rows[entry]] += 1
        into.columns[place] = columns[entry]
        into.values[place] = values[entry]


def best_first(rows: Ints, columns: Ints, values: Floats, row_count: int) -> SparseRows:
    """The entries of positive value, with each row in falling order."""
    kept = np.flatnonzero(values > 0)
    values = values[kept].astype(np.float32)
    # The bits of positive floats sort as the floats do.
    order = np.argsort((rows[kept].astype(np.int64) << 32) - values.view(np.int32), kind="stable")
    lengths = np.bincount(rows[kept], minlength=row_count)
    return SparseRows.from_lengths(lengths, columns[kept[order]], values[order])
