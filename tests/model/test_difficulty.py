import numpy as np
import pytest
from scipy import stats
from sklearn.datasets import load_iris
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis

import dpgen
from dpgen.evaluation.scoring import reference

SIX = dpgen.Fixed(k=6)


@pytest.mark.parametrize(
    ("base", "dim", "target"),
    [(dpgen.Normal(), 1, 0.2), (dpgen.Anisotropic(), 7, 0.05), (dpgen.Normal(sigma=1e-9), 20, 0.02)],
)
def test_qda_errs_as_often_as_asked(base, dim, target):
    data = dpgen.generate(
        n=400_000, dim=dim, base=base, prior=dpgen.Fixed(weights=[0.5, 0.2, 0.2, 0.1]), bayes_error=target
    )
    qda = QuadraticDiscriminantAnalysis().fit(data.X, data.labels)
    assert 1 - qda.score(data.X, data.labels) == pytest.approx(target, rel=0.05)
    assert reference(data).bayes_error == pytest.approx(target, rel=0.05)


@pytest.mark.parametrize("shape", [dpgen.StudentT(), dpgen.Uniform(), dpgen.Shell(), dpgen.Curved(), dpgen.Mixed()])
def test_any_shape_is_calibrated(shape):
    data = dpgen.generate(n=200_000, shape=shape, prior=SIX, bayes_error=0.05, outliers=0.1, drift=1e-6)
    assert np.mean((data.mixture.classify(data.X) != data.labels)[data.labels >= 0]) == pytest.approx(0.05, rel=0.05)


def test_overlap_against_its_closed_form_for_equal_round_clusters():
    table = dpgen.generate(dim=4, prior=SIX, overlap=0.01).table
    distances = np.linalg.norm(table["mean"][:, None] - table["mean"], axis=2)[np.triu_indices(6, 1)]
    assert np.mean(2 * stats.norm.sf(distances / 2 / table["sigma"][0])) == pytest.approx(0.01, rel=0.05)


def test_mixsims_iris_overlaps():
    X, y = load_iris(return_X_y=True)
    classes = [X[y == label] for label in range(3)]
    data = dpgen.generate(mixture=dpgen.GivenMixture([c.mean(axis=0) for c in classes], [np.cov(c.T) for c in classes]))
    back = np.argsort(data.table["component"])
    overlap = dpgen.pairwise_overlap(data.mixture, 400_000)[np.ix_(back, back)]
    assert (overlap[1, 2], overlap[2, 1]) == pytest.approx((0.02302, 0.02629), abs=7e-4)
    assert overlap.sum() / 3 == pytest.approx(0.01644, abs=4e-4)


def test_an_unreachable_target_names_the_range():
    with pytest.raises(dpgen.SpecError, match=r"reaches from about 0 to 0\.3\b"):
        dpgen.generate(prior=dpgen.Fixed(weights=[0.7, 0.3]), bayes_error=0.4)


def test_bayes_error_of_two_gaussians():
    data = dpgen.generate(mixture=dpgen.GivenMixture([[0], [2]]))
    assert reference(data).bayes_error == pytest.approx(stats.norm.cdf(-1), abs=0.006)


def test_ties_count_half_toward_overlap():
    half_shared = dpgen.generate(mixture=dpgen.GivenMixture([[0], [3**0.5]]), shape=dpgen.Uniform())
    np.testing.assert_allclose(dpgen.pairwise_overlap(half_shared.mixture), [[0, 0.25], [0.25, 0]], atol=0.005)
