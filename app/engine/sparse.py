"""The one sparse matrix type. Kernels cannot take SciPy's, but they can take this."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from app.engine.arrays import Floats, Ints, Longs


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
        entries = np.arange(len(rows) + 1, dtype=np.int32)
        # Transposing a matrix with one entry in each row is a counting sort.
        by_row = cls.from_csr(csr_array((values, rows, entries), (len(rows), row_count)).tocsc())
        return by_row._replace(columns=columns[by_row.columns].astype(np.int32))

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

    def to_csr(self, column_count: int) -> csr_array:
        shape = len(self.starts) - 1, column_count
        return csr_array((self.values, self.columns, self.starts), shape)


def best_first(rows: Ints, columns: Ints, values: Floats, row_count: int) -> SparseRows:
    """The entries of positive value, with each row in falling order."""
    kept = np.flatnonzero(values > 0)
    values = values[kept].astype(np.float32)
    # The bits of positive floats sort as the floats do.
    order = np.argsort((rows[kept].astype(np.int64) << 32) - values.view(np.int32), kind="stable")
    lengths = np.bincount(rows[kept], minlength=row_count)
    return SparseRows.from_lengths(lengths, columns[kept[order]], values[order])
