import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import adjusted_rand_score

import dpgen
from dpgen import machine
from dpgen.evaluation import scoring

APART = dpgen.Normal(sigma0=30)


def test_the_stored_labels_give_the_reported_score_and_the_run_is_reused(tmp_path):
    data = dpgen.load(dpgen.write(tmp_path))
    result = dpgen.evaluate(data)
    assert result.ari == pytest.approx(adjusted_rand_score(data.labels, pd.read_parquet(result.predictions).label))
    assert dpgen.evaluate(dpgen.load(data.folder)) == result
    assert dpgen.evaluate(data, dpgen.BGM(max_iter=1)).converged is False
    runs = dpgen.load_results(tmp_path)
    assert len(runs) == 2
    assert result.ari in set(runs.ari)
    assert set(runs["base.sigma"]) == {0.3}


def test_oracle_is_the_posterior_under_the_truth():
    data = dpgen.generate(n=2000)
    joint = [c.weight * stats.norm(c["mean"], 0.3).pdf(data.X).prod(axis=1) for _, c in data.clusters.iterrows()]
    expected = adjusted_rand_score(data.labels, np.argmax(joint, axis=0))
    assert scoring.reference(data).scores.ari == pytest.approx(expected)


def test_oracle_past_its_budget_is_a_marked_estimate(monkeypatch):
    data = dpgen.generate(n=50_000)
    exact = scoring.reference(data)
    monkeypatch.setattr(scoring, "BUDGET", 10**6)
    estimate = scoring.reference(data)
    assert estimate.rows < exact.rows == data.n
    assert estimate.scores.nca is None
    assert estimate.scores.ari == pytest.approx(exact.scores.ari, abs=0.02)


@pytest.mark.parametrize("algorithm", [dpgen.BGM(), dpgen.DefaultBGM(), dpgen.BGM(n_components=50)])
@pytest.mark.parametrize("n", [1, 2, 5])
def test_tiny_datasets(algorithm, n):
    assert dpgen.evaluate(dpgen.generate(n=n, dim=3, seed=2**40), algorithm).status == "ok"


def test_bgm_ignores_the_unit():
    results = [dpgen.evaluate(dpgen.generate(base=dpgen.Normal(0, 30 * unit, unit))).ari for unit in (1e-6, 1, 1e6)]
    assert results == pytest.approx([1, 1, 1], abs=0.01)


def test_components_grow_or_the_result_says_that_they_are_full():
    data = dpgen.generate(clusters=70, n=1000, dim=5, base=APART)
    grown = dpgen.evaluate(data)
    assert grown.k_found > 45
    assert grown.ari > 0.97
    assert "all 10 components are in use" in dpgen.evaluate(data, dpgen.BGM(n_components=10)).note


def test_a_fit_too_large_for_memory_is_skipped_and_a_sample_is_not(monkeypatch):
    data = dpgen.generate(n=100_000, base=APART)
    monkeypatch.setattr(machine, "free_memory", lambda: 10**8)
    skipped = dpgen.evaluate(data)
    assert (skipped.status, skipped.ari) == ("skipped", None)
    assert "fit_rows" in skipped.reason
    sampled = dpgen.evaluate(data, dpgen.BGM(fit_rows=1000))
    assert sampled.fit_rows == 1000
    assert sampled.ari > 0.98
