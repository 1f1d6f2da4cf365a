import re
from pathlib import Path

import numpy as np
import pytest

import dpgen
from dpgen.errors import RunError
from dpgen.evaluation.rows import row_of
from dpgen.generation.generating import generate_spec
from dpgen.reporting.leaderboard import Leaderboard
from dpgen.resources import CONF
from dpgen.studies.frozen import check_fingerprint, fingerprint
from dpgen.studies.suite import suite_named

V1 = suite_named("v1")
EVERY = {(name, seed) for name in V1.scenarios for seed in range(10)}


def test_v1_still_gives_its_frozen_data():
    for name, seed in EVERY:
        check_fingerprint(generate_spec(V1.spec(name, seed)), V1.fingerprints["datasets"][f"{name} {seed}"], "")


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
    ran = cli("suite", "subset=quick", "algorithm._target_=quadrants.fit", "algorithm.name=newcomer", "file=a.md")
    assert ran.code == 0
    assert all(word in Path("a.md").read_text(encoding="utf-8") for word in ("newcomer", "dpmm", "subset=quick"))
    assert ran.out.index("hdbscan") < ran.out.index("newcomer")
    assert len(dpgen.load_results("datasets")) == 18
    assert cli("report", "file=report.md").code == 0
    assert "| heavy-tails |" in (page := Path("report.md").read_text(encoding="utf-8"))
    assert "scenario=" not in page


@pytest.mark.parametrize("name", sorted(path.stem for path in CONF.glob("algorithm/*.yaml") if path.stem != "command"))
def test_shipped_scores_are_complete_and_current(cli, name):
    shipped = [row for row in map(row_of, V1.with_shipped([], EVERY)) if row["algorithm"] == name]
    assert len(shipped) == len(EVERY)
    fresh = cli("suite", "subset=quick", "scenario=bananas", f"algorithm={name}", "json=true").rows
    frozen = [row for row in shipped if row["scenario"] == "bananas"][:3]
    assert [row["parameters"] for row in fresh] == [row["parameters"] for row in frozen]
    assert [Path(row["dataset"]).name for row in fresh] == [row["dataset"] for row in frozen]
    # Another CPU or library version can send a fit to another optimum.
    assert np.mean([row["ari"] for row in fresh]) == pytest.approx(np.mean([row["ari"] for row in frozen]), abs=0.1)


def test_the_manual_shows_the_shipped_means_and_every_scenario():
    page = (Path(__file__).resolve().parents[2] / "docs/suite.md").read_text(encoding="utf-8")
    for record in Leaderboard(V1.with_shipped([], EVERY)).records:
        assert re.search(rf"{record['algorithm']}\W.*{record['mean']:.3f}", page.replace("\\", ""))
    assert all(scenario["tests"] in page for scenario in V1.scenarios.values())
