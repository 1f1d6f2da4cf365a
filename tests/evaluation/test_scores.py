import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment
from sklearn import metrics

import dpgen
from dpgen.evaluation.scores import matching, scores_of
from dpgen.evaluation.scores.contingency import Contingency


def from_confusion(matrix):
    return np.repeat(np.indices(np.shape(matrix)).reshape(2, -1), np.ravel(matrix), axis=1)


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (from_confusion([[37, 12, 1], [0, 40, 0], [0, 0, 30]]), {"nca": 0.87, "ari": 0.688287234}),
        (from_confusion([[1, 10], [8, 2]]), {"nca": 0.709090909, "ari": 0.485013624}),
        ((list("aaaabbbbcc"), list("5559999999")), {"accuracy": 0.7, "nca": 0.375, "ari": 0.265129683}),
        (
            ([1, 1, 1, 2, 2, 2], [0, 0, 0, -1, -1, -1]),
            {"ari": 0.545454545, "k_found": 1, "accuracy": 0.5, "nca": 0},
        ),
        ((np.arange(200_000) // 100_000, np.arange(200_000) // 50_000), {"ari": 0.499996250}),
        (([0, 0, 0], [4, 4, 4]), {"ari": 1, "ami": 1, "nca": None}),
        (([0, 0, 1], [-1, -1, -1]), {"k_found": 0, "accuracy": 0, "ari": 0}),
        (([-1, -1], [0, 1]), {"ari": None, "k_found": 2}),
    ],
)
def test_known_values(labels, expected):
    scores = dpgen.score(*labels)
    assert {key: getattr(scores, key) for key in expected} == pytest.approx(expected, abs=1e-9)


def assert_matches_scikit_learn(truth, predicted):
    scores = dpgen.score(truth, predicted)
    truth, predicted = truth[truth >= 0], predicted[truth >= 0]
    alone = np.where(predicted < 0, -1 - np.arange(len(truth)), predicted)
    assert scores.ari == pytest.approx(metrics.adjusted_rand_score(truth, alone), abs=1e-12)
    if len(set(truth)) < len(truth):  # else scikit-learn divides one rounding error by another
        assert scores.ami == pytest.approx(metrics.adjusted_mutual_info_score(truth, alone), abs=1e-8)
    assert scores.nmi == pytest.approx(metrics.normalized_mutual_info_score(truth, alone), abs=1e-9)
    (_, wrong), (missed, right) = metrics.cluster.pair_confusion_matrix(truth, alone)
    assert scores.pair_precision == (pytest.approx(right / (right + wrong)) if right + wrong else None)
    assert scores.pair_recall == (pytest.approx(right / (right + missed)) if right + missed else None)
    full = metrics.cluster.contingency_matrix(truth, predicted)
    table = full[:, np.unique(predicted) >= 0]
    assert scores.accuracy == pytest.approx(table[linear_sum_assignment(table, maximize=True)].sum() / len(truth))
    if len(table) > 1:
        shares = table / full.sum(axis=1, keepdims=True)
        best = shares[linear_sum_assignment(shares, maximize=True)].sum()
        assert scores.nca == pytest.approx((best - 1) / (len(table) - 1), abs=1e-9)


@given(st.lists(st.tuples(st.integers(-1, 5), st.integers(-2, 7)), max_size=80))
def test_small_labellings_match_scikit_learn(pairs):
    assert_matches_scikit_learn(*np.array([(0, 0), *pairs]).T)


@pytest.mark.parametrize(("alpha", "wrong", "dense"), [(1, 0.01, True), (100, 0.3, True), (100, 1, False)])
def test_large_labellings_match_scikit_learn(alpha, wrong, dense, monkeypatch):
    if not dense:
        monkeypatch.setattr(matching, "DENSE_CELLS", 0)
    truth, other = (dpgen.generate(alpha=alpha, n=20_000, dim=1, seed=seed).labels for seed in (0, 1))
    assert_matches_scikit_learn(truth, np.where(np.random.default_rng(0).random(20_000) < wrong, other - 1, truth))


def test_recovery_and_outlier_detection():
    truth = np.repeat([0, 1, 2, 3, -1], [1000, 20, 4, 1, 5])
    predicted = np.repeat([7, 8, 9, 7, -1, 7], [1000, 10, 10, 4, 4, 2])
    scores = dpgen.score(truth, predicted)
    assert scores.recovery == {"1-9": [0, 2], "10-99": [0, 1], "1000+": [1, 1]}
    assert (scores.k_recovered, scores.k_found, scores.noise_share) == (1, 3, 4 / 1030)
    assert (scores.outlier_precision, scores.outlier_recall) == (3 / 4, 3 / 5)


def test_batches_add_up():
    truth, predicted = np.random.default_rng(0).integers(-1, 30, (2, 1000))
    batches = [(truth[i : i + 70], predicted[i : i + 70]) for i in range(0, 1000, 70)]
    assert scores_of(Contingency.of(batches)) == dpgen.score(truth, predicted)


def test_any_kind_of_label():
    kinds = [
        ["b", "b", "a", "Noise"],
        [2.0, 2.0, 0.0, -1.0],
        [2**40, 2**40, 2**41, -1],
        np.int8([127, 127, 0, -1]),
    ]
    assert {dpgen.score(np.uint8([0, 0, 1, 1]), kind) for kind in kinds} == {dpgen.score([0, 0, 1, 1], [0, 0, 1, -1])}
    assert dpgen.score(np.uint64([0, 1, 1]), [True, False, False]).ari == 1


@pytest.mark.parametrize("predicted", [[0], [0, 0.5], [0, np.nan], ["a", None], [[0, 1], [1, 0]]])
def test_what_is_not_a_labelling_is_refused(predicted):
    with pytest.raises(dpgen.SpecError, match="predicted"):
        dpgen.score([0, 1], predicted)
