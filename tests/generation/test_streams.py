import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dpgen
from dpgen.generation.spec import GENERATOR_VERSION

BASES = [dpgen.Normal(), dpgen.NormalInverseWishart(), dpgen.Anisotropic()]


@given(
    st.sampled_from(BASES),
    st.sampled_from([1, 2, 7, 40]),
    st.integers(1, 5000),
    st.sampled_from([0.5, 3, 500]),
)
def test_a_smaller_n_is_a_prefix_bit_for_bit(base, dim, n, alpha):
    short, long = (dpgen.generate(alpha=alpha, n=rows, dim=dim, base=base) for rows in (n, 5000))
    assert np.array_equal(short.X, long.X[:n])
    assert np.array_equal(short.labels, long.labels[:n])


@pytest.mark.parametrize("base", BASES)
@pytest.mark.parametrize(("n", "dim"), [(600_001, 2), (9000, 150)])
def test_workers_and_the_sink_change_nothing(base, n, dim, tmp_path):
    one = dpgen.generate(n=n, dim=dim, base=base, workers=1)
    stored = dpgen.load(dpgen.write(tmp_path, n=n, dim=dim, base=base, workers=3))
    for other in (dpgen.generate(n=n, dim=dim, base=base, workers=5), stored):
        assert np.array_equal(one.X, other.X)
        assert np.array_equal(one.labels, other.labels)
        assert all(np.array_equal(one.table[key], other.table[key]) for key in one.table)


def test_base_and_dim_keep_the_labels():
    labels = dpgen.generate(n=140_000).labels
    for base, dim in zip(BASES, (90, 1, 17), strict=True):
        assert np.array_equal(dpgen.generate(n=140_000, dim=dim, base=base).labels, labels)


def test_blocks_do_not_repeat_each_other():
    assert len(np.unique(dpgen.generate(alpha=1e-9, n=300_000, dim=8).X)) == 2_400_000


GOLDEN_LABELS = (17, 7235000106)
GOLDEN = [
    [-0.215853374775, 0.693192495861, -0.026827353315],
    [-1.64791428792, 0.142652849696, 0.767617079859],
    [-0.665147233458, 1.63186196803, -0.0250344976153],
]


@pytest.mark.parametrize(("base", "golden"), list(zip(BASES, GOLDEN, strict=True)))
def test_golden_values(base, golden):
    """If this fails on purpose, raise GENERATOR_VERSION along with the values."""
    data = dpgen.generate(n=200_000, dim=3, base=base, seed=7)
    assert GENERATOR_VERSION == 1
    assert (data.k_true, int(data.labels @ np.arange(data.n))) == GOLDEN_LABELS
    np.testing.assert_allclose(data.X[[0, 1500, -1], [0, 1, 2]], golden, rtol=1e-9)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"alpha": 1, "prior": dpgen.DP(3)}, "shorthand"),
        ({"alpha": 1, "clusters": 3}, "not both"),
        ({"alhpa": 1}, "Did you mean 'alpha'"),
        ({"base": 3}, "base must be one of"),
        ({"base": dpgen.Normal}, "base must be one of"),
        ({"base.sigmaa": 1}, "Did you mean 'base.sigma'"),
        ({"n.rows": 1}, "has no fields"),
        ({"base.mu0": 1e17}, "rounding would destroy"),
        ({"base": "niw", "base.mu0": [0, -1e17]}, "rounding would destroy"),
        ({"base": dpgen.Normal(1, 1e-17, 1e-18)}, "rounding would destroy"),
        ({"mixture": {"means": [1e17, 1e17 + 64]}}, "mixture.means"),
        ({"n": True}, "whole number"),
        ({"n": 10**12}, "dpgen.write streams"),
        ({"workers": 0}, "workers must be"),
    ],
)
def test_bad_keywords(options, message):
    with pytest.raises(dpgen.SpecError, match=message):
        dpgen.generate(**options)
