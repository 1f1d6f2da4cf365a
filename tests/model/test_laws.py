import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dpgen

ALPHAS = [1e-300, 0.01, 2, 1e4, 1e6, 1e12, 1e300]


def test_published_values():
    assert dpgen.expected_clusters(2, 500) == pytest.approx(11.589638876, abs=1e-9)
    assert dpgen.cluster_count_variance(2, 500) == pytest.approx(9.017878678, abs=1e-9)
    assert dpgen.cluster_count_distribution(2, 5) == pytest.approx([0, 1 / 15, 5 / 18, 7 / 18, 2 / 9, 2 / 45])
    assert dpgen.partition_probability(2, [2]) == pytest.approx(1 / 3)
    assert dpgen.partition_probability(2, [3, 1, 1]) == pytest.approx(2**3 * 2 / 720)


@pytest.mark.parametrize("alpha", ALPHAS)
@pytest.mark.parametrize("n", [1, 500, 1001, 200_000])
def test_closed_forms_are_their_sums(alpha, n):
    rows = np.arange(n)
    variance = math.fsum(alpha / (alpha + rows) * (rows / (alpha + rows)))
    assert dpgen.cluster_count_variance(alpha, n) == pytest.approx(variance, rel=1e-11, abs=0)
    together = math.fsum(np.log(rows[1:]) - np.log(alpha + rows[1:]))
    assert dpgen.partition_probability(alpha, [n], log=True) == pytest.approx(together, rel=1e-11, abs=1e-8)


def test_distribution_keeps_its_far_tails():
    n, stirling = 150, [1]
    for i in range(n):
        stirling = [i * same + fewer for same, fewer in zip([*stirling, 0], [0, *stirling], strict=True)]
    exact = [float(Fraction(ways * 3**k, math.prod(range(3, n + 3)))) for k, ways in enumerate(stirling)]
    assert exact[-1] < 1e-190
    assert dpgen.cluster_count_distribution(3, n) == pytest.approx(exact, rel=1e-12, abs=0)


@given(st.floats(-300, 300) | st.floats(-2, 5), st.integers(1, 20_000))
def test_distribution_has_the_stated_moments(log_alpha, n):
    alpha, k = 10.0**log_alpha, np.arange(n + 1)
    chances, mean = dpgen.cluster_count_distribution(alpha, n), dpgen.expected_clusters(alpha, n)
    assert chances.sum() == pytest.approx(1)
    assert chances @ k == pytest.approx(mean)
    assert chances @ (k - mean) ** 2 == pytest.approx(dpgen.cluster_count_variance(alpha, n))


@given(st.floats(0.01, 100), st.lists(st.integers(1, 20), min_size=1, max_size=5))
def test_a_partition_is_as_likely_as_all_its_extensions(alpha, sizes):
    grown = [[*sizes, 1], *(np.add(sizes, one) for one in np.eye(len(sizes), dtype=int))]
    total = sum(dpgen.partition_probability(alpha, each) for each in grown)
    assert total == pytest.approx(dpgen.partition_probability(alpha, sizes), rel=1e-10, abs=0)


@pytest.mark.parametrize("sizes", [[0, 0, 1], [1.5], [[1]], ["a"], [math.nan], [math.inf], 3])
def test_sizes_must_be_counts(sizes):
    with pytest.raises(dpgen.SpecError, match="bincount"):
        dpgen.partition_probability(2, sizes)
