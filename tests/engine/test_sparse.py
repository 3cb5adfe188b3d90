import numpy as np
import pytest
from scipy.sparse import random_array

from app.engine.sparse import SparseRows


@pytest.mark.parametrize("density", [0, 0.05, 0.6])
@pytest.mark.parametrize("numbers", [[], [7], [29, 3, 3, 0, 12]])
def test_taking_rows_and_transposing_agree_with_scipy(density, numbers):
    matrix = random_array((30, 20), density=density, format="csr", dtype=np.float32, rng=0)
    numbers = np.array(numbers, np.int32)
    ours = SparseRows.from_csr(matrix).take(numbers).transposed(20)
    for found, expected in zip(ours, SparseRows.from_csr(matrix[numbers].tocsc()), strict=True):
        np.testing.assert_array_equal(found, expected, strict=True)
