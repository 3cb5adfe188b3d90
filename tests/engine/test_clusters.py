import numpy as np
import pytest

from app.engine.clusters import clusters


def test_no_cluster_mixes_directions_whatever_the_lengths():
    rng = np.random.default_rng(0)
    group = rng.integers(0, 8, 600)
    vectors = (np.eye(8)[group] + rng.normal(0, 0.05, (600, 8))) * rng.lognormal(0, 2, (600, 1))
    found = clusters(vectors.astype(np.float32), seed=0)
    assert found.dtype == np.int32
    assert len(set(zip(found, group, strict=True))) == found.max() + 1 <= 17
    assert np.array_equal(found, clusters(vectors.astype(np.float32), seed=0))


@pytest.mark.parametrize("vectors", [np.zeros((0, 4)), np.zeros((50, 4)), np.ones((50, 4))])
def test_rows_that_are_all_alike_share_one_cluster(vectors):
    assert clusters(vectors.astype(np.float32), seed=0).tolist() == [0] * len(vectors)
