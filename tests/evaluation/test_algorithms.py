import functools
import importlib

import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import dpgen

DATA = dpgen.generate(n=120, base=dpgen.Normal(sigma0=20), alpha=1)


def halves(X, cut=0.0):
    return X[:, 0] > cut


def test_estimators_classes_and_functions():
    told = [KMeans("true_k"), GaussianMixture("true_k"), make_pipeline(StandardScaler(), KMeans("true_k"))]
    for algorithm in [*told, lambda X, k, seed: KMeans(k, random_state=seed).fit_predict(X)]:
        result = dpgen.evaluate(DATA, algorithm)
        assert (result.given_k, result.ari) == (True, 1)
    assert not hasattr(told[0], "labels_")
    assert dpgen.evaluate(DATA, KMeans).k_found == 8
    result = dpgen.evaluate(DATA, functools.partial(halves, cut=1e9))
    assert (result.algorithm, result.k_found, result.given_k, result.parameters["cut"]) == ("halves", 1, False, 1e9)


def test_an_algorithm_cannot_change_the_data():
    before = DATA.X.copy()
    assert dpgen.evaluate(DATA, lambda X: np.multiply(X, 0, out=X)[:, 0]).k_found == 1
    assert np.array_equal(DATA.X, before)


def test_stored_runs_tell_closures_and_nested_settings_apart(tmp_path):
    data = dpgen.load(dpgen.write(tmp_path, n=60))

    def cycling(k):
        return lambda X: np.arange(len(X)) % k

    assert [dpgen.evaluate(data, cycling(k)).k_found for k in (2, 3, 2)] == [2, 3, 2]
    assert [dpgen.evaluate(data, make_pipeline(StandardScaler(), KMeans(k))).k_found for k in (2, 3)] == [2, 3]
    assert len(dpgen.load_results(tmp_path)) == 4


def cycle(k, X):
    return np.arange(len(X)) % k


class Trailing:
    def __init__(self, k):
        self.lambda_ = k

    def fit_predict(self, X):
        return cycle(self.lambda_, X)


class Slotted:
    __slots__ = ("lambda_",)
    __init__, fit_predict = Trailing.__init__, Trailing.fit_predict


@pytest.mark.parametrize("make", [Trailing, Slotted, lambda k: functools.partial(cycle, k)])
def test_settings_of_any_kind_tell_stored_runs_apart(make, tmp_path):
    data = dpgen.load(dpgen.write(tmp_path, n=60))
    assert [dpgen.evaluate(data, make(k)).k_found for k in (2, 3)] == [2, 3]


def test_a_module_that_changes_while_it_is_loaded(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    data, file = dpgen.load(dpgen.write(tmp_path, n=60)), tmp_path / "live_method.py"
    file.write_text("K = 2\ndef fit(X):\n    return [i % K for i in range(len(X))]\n")
    module = importlib.import_module("live_method")
    file.write_text(file.read_text().replace("% K", "% (K + 1)"))
    assert dpgen.evaluate(data, module.fit).k_found == 2
    assert dpgen.evaluate(data, importlib.reload(module).fit).k_found == 3
    module.K = 4
    assert dpgen.evaluate(data, module.fit).k_found == 5


def test_edited_rows_are_not_scored_as_the_dataset(tmp_path):
    for data in (dpgen.generate(), dpgen.load(dpgen.write(tmp_path))):
        data.X /= data.X.std(axis=0)
        with pytest.raises(dpgen.SpecError, match="was changed"):
            dpgen.evaluate(data, halves)
