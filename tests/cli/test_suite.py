from dataclasses import replace
from pathlib import Path

import pytest

import dpgen
from dpgen.errors import RunError
from dpgen.evaluation.pipeline import as_pipeline
from dpgen.generation.generating import generate_spec
from dpgen.generation.spec import make_spec
from dpgen.plugins import registered
from dpgen.studies.frozen import check_fingerprint, fingerprint
from dpgen.studies.suite import suite_named
from scripts.suite_tables import agreements, default_means, tables

PANEL = sorted(registered("algorithm").keys() - {"command"})
SAMPLE = {
    "v1": ["bananas", "outliers"],
    "v2": ["shapes-curves", "tables-some", "signals-few", "cells-some", "embeddings-few", "long-tail"],
}


@pytest.mark.parametrize("version", SAMPLE)
def test_it_still_gives_its_frozen_data(version):
    suite = suite_named(version)
    for name, seed in suite.datasets():
        data = generate_spec(suite.spec(name, seed))
        check_fingerprint(data, suite.fingerprints["datasets"][f"{name} {seed}"], "")


def test_the_parts_of_a_family_divide_it_by_the_number_of_clusters():
    counts = [
        [make_spec(like="embeddings", seed=seed, **{"like.part": [part, 3]}).prior.k for seed in range(10)]
        for part in (1, 2, 3)
    ]
    assert max(counts[0]) <= min(counts[1]) < max(counts[1]) <= min(counts[2])


def test_a_fingerprint_forgives_rounding_and_nothing_else():
    frozen = fingerprint(dpgen.generate())
    for change, message in ((1e-13, None), (1e-4, "coordinates")):
        data = dpgen.generate()
        data.X[123, 1] += change
        if message:
            with pytest.raises(RunError, match=message):
                check_fingerprint(data, frozen, "")
        else:
            check_fingerprint(data, frozen, "")
    data.labels[77] += 1
    with pytest.raises(RunError, match="labels"):
        check_fingerprint(data, frozen, "")


def test_changed_data_fail_the_command_and_are_not_stored(cli, monkeypatch):
    monkeypatch.setattr(dpgen.Gaussian, "sample", lambda self, rng, out: rng.random(out=out))
    ran = cli("suite", "scenario=long-tail", "algorithm=kmeans")
    assert ran.code == 1
    assert "data have changed" in ran.out
    assert "No leaderboard" in ran.out
    assert not Path("datasets").exists()


def test_a_newcomer_is_ranked_among_the_built_in_algorithms(cli):
    Path("quadrants.py").write_text("def fit(X):\n    return (X[:, 0] > 0) * 2 + (X[:, 1] > 0)\n")
    words = ["subset=quick", "track=shapes", "algorithm._target_=quadrants.fit", "algorithm.name=newcomer"]
    ran = cli("suite", *words, "file=a.md")
    assert ran.code == 0
    assert all(word in Path("a.md").read_text(encoding="utf-8") for word in ("newcomer", "dpmm", "subset=quick"))
    assert ran.out.index("hdbscan") < ran.out.index("newcomer") and "(tuned)" not in ran.out
    assert len(dpgen.load_results("datasets")) == 10
    assert cli("report", "file=report.md").code == 0
    assert "| shapes-curves |" in (page := Path("report.md").read_text(encoding="utf-8"))
    assert "scenario=" not in page


def test_fresh_seeds_are_shared_by_a_sweep_and_meet_no_shipped_score(cli):
    words = ["suite", "-m", "subset=quick", "scenario=tables-few", "algorithm=kmeans,dbscan", "seed=fresh"]
    first, second = ([row["seed"] for row in cli(*words, "json=true").rows] for _ in range(2))
    assert first[:2] == first[2:] and min(first) >= 10 and first != second
    assert "dpmm" not in cli(*words).out


def test_tuning_gives_the_shipped_choice_from_other_seeds(tmp_path):
    shipped = dpgen.suite(track="tables", subset="quick").query("algorithm == 'hdbscan'")
    fresh = dpgen.suite("hdbscan", track="tables", subset="quick", tune=10, out=tmp_path).query(
        "algorithm == 'hdbscan'"
    )
    assert fresh.seconds.notna().all() and list(fresh.tuned.dropna()) == list(shipped.tuned.dropna())
    assert list(fresh.ari) == pytest.approx(list(shipped.ari), abs=1e-3)
    assert min(min(seeds) for seeds in fresh.tuning_seeds.dropna()) >= 900_000_000


@pytest.mark.parametrize("version", SAMPLE)
@pytest.mark.parametrize("name", PANEL)
def test_shipped_scores_are_complete_and_current(version, name):
    """If this fails after a change to an algorithm, run scripts/remake_suite.py for it."""
    suite, pipeline = suite_named(version), as_pipeline(name)
    if "absent" in pipeline.record.packages.values():
        pytest.skip("needs the baselines extra")
    shipped = [run for run in suite.with_shipped([], suite.datasets()) if run.algorithm.name == name]
    assert len(shipped) == len(suite.datasets()) * (2 if "tuning" in suite.definition else 1)
    assert {run.algorithm.untuned_identity for run in shipped} == {pipeline.record.identity}
    for run in shipped:
        is_sampled = run.scenario in SAMPLE[version] and run.seed == 0
        if is_sampled and (not run.tuning or run.track == "tables"):
            algorithm = pipeline.algorithm.with_settings(run.tuning.parameters) if run.tuning else pipeline.algorithm
            data = generate_spec(suite.spec(run.scenario, 0))
            result = dpgen.evaluate(data, replace(pipeline, algorithm=algorithm), workers=1)
            assert result.ari == pytest.approx(run.scores.ari, abs=0.005), run.scenario


def test_the_quick_subset_orders_the_panel_as_the_whole_suite_does():
    whole, quick = (default_means(subset).mean(axis=1) for subset in ("all", "quick"))
    assert whole.corr(quick, method="spearman") >= 0.9


def test_the_real_like_tracks_rank_the_panel_as_real_data_do():
    found = agreements()
    assert found["agreement"].min() >= 0.75 and found["mean difference in ARI"].max() <= 0.10
    assert found["agreement"]["all five"] >= 0.9 and found["agreement"]["all five, not given K"] >= 0.8


def test_the_manual_shows_the_shipped_scores():
    page = (Path(__file__).resolve().parents[2] / "docs/suite.md").read_text(encoding="utf-8")
    assert [name for name, table in tables().items() if table not in page] == []
