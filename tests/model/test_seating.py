import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import dpgen
from dpgen.model.laws import expected_clusters
from dpgen.model.priors.concentration import expecting
from dpgen.model.seating import Seating
from dpgen.model.sticks import Ruler


def partitions(n):
    """Every partition of n rows, as labels by first appearance."""
    found = [(0,)]
    for _ in range(n - 1):
        found = [(*labels, new) for labels in found for new in range(max(labels) + 2)]
    return found


def ewens(labels, alpha):
    sizes = Counter(labels).values()
    ways = alpha ** len(sizes) * math.prod(math.factorial(size - 1) for size in sizes)
    return ways / math.prod(alpha + i for i in range(len(labels)))


def test_partitions_of_five_rows_follow_ewens_and_tell_a_wrong_alpha():
    rng, draws = np.random.default_rng(0), 32_000
    seen = Counter(tuple(Seating(dpgen.DP(2), 5, rng, 5).labels(0, rng.random(5)).tolist()) for _ in range(draws))
    every = partitions(5)
    assert len(every) == 52

    def p_value(alpha):
        return stats.chisquare([seen[p] for p in every], [draws * ewens(p, alpha) for p in every]).pvalue

    assert p_value(2) > 0.01
    assert p_value(2.1) < 0.001
    by_k = [sum(count for p, count in seen.items() if max(p) + 1 == k) / draws for k in range(1, 6)]
    assert by_k == pytest.approx([1 / 15, 5 / 18, 7 / 18, 2 / 9, 2 / 45], abs=0.008)


def test_cluster_count_and_ties_through_the_public_function():
    draws = [dpgen.generate(alpha=2, n=500, dim=1, seed=seed) for seed in range(3000)]
    counts = np.array([data.k_true for data in draws])
    assert counts.mean() == pytest.approx(11.589638876, abs=0.17)
    assert counts.var() == pytest.approx(9.017878678, abs=0.75)
    assert np.mean([data.labels[137] == data.labels[499] for data in draws]) == pytest.approx(1 / 3, abs=0.026)
    first_weights = [data.table["weight"][0] for data in draws]
    assert stats.kstest(first_weights, stats.beta(1, 2).cdf).pvalue > 0.01
    assert stats.kstest(first_weights, stats.beta(1, 2.3).cdf).pvalue < 0.001


def test_sizes_follow_the_stored_weights_across_blocks():
    table = dpgen.generate(alpha=5, n=400_000, dim=1).table
    large = table["weight"] > 1e-4
    expected = 400_000 * table["weight"][large]
    assert stats.chi2.sf(((table["size"][large] - expected) ** 2 / expected).sum(), large.sum()) > 0.01


@pytest.mark.parametrize(("alpha", "k"), [(1e-300, 1), (1e-10, 1), (1e15, 3000), (1e300, 3000)])
def test_extreme_alpha(alpha, k):
    data = dpgen.generate(alpha=alpha, n=3000)
    assert data.k_true == k == len(np.unique(data.labels))
    assert np.isfinite(data.X).all()
    assert (data.table["weight"] > 0).all()


@given(st.floats(-300, 300), st.integers(1, 3000), st.integers(0, 2**62))
def test_labels_are_numbered_by_first_appearance(log_alpha, n, seed):
    data = dpgen.generate(alpha=10.0**log_alpha, n=n, dim=1, seed=seed)
    labels, first = np.unique(data.labels, return_index=True)
    assert labels.tolist() == list(range(data.k_true))
    assert (np.diff(first) > 0).all()


@given(st.lists(st.floats(0, 1), min_size=1, max_size=60), st.integers(1, 10**6), st.floats(-290, 0))
def test_ruler_is_searchsorted(lengths, queries, log_scale):
    ends = np.cumsum([0.1, *lengths]) * 10.0**log_scale
    places = np.concatenate([np.random.default_rng(0).random(500) * ends[-1], ends[:-1], [0]])
    assert (Ruler(ends, queries).find(places) == np.searchsorted(ends[:-1], places, side="right")).all()


@pytest.mark.parametrize("alpha", [1e-300, 0.01, 2, 1e4, 1e12, 1e300])
@pytest.mark.parametrize("n", [1, 500, 1001, 200_000])
def test_expected_clusters_is_the_sum(alpha, n):
    assert expected_clusters(alpha, n) == pytest.approx(math.fsum(alpha / (alpha + np.arange(n))), rel=1e-12)


def test_alpha_from_clusters_matches_imifa():
    assert expecting(dpgen.DP(), 25, 50).alpha == pytest.approx(19.23356, abs=1e-4)
    assert dpgen.generate(clusters=1, n=50).k_true == 1
    assert dpgen.generate(clusters=50, n=50).k_true == 50
