import numpy as np
import pytest

import dpgen
from dpgen.evaluation.scoring import reference
from dpgen.generation.family import family_names
from dpgen.generation.spec import make_spec


@pytest.mark.parametrize("like", family_names())
def test_prefixes_workers_shards_and_the_stored_density(like, tmp_path):
    keys = {"like": like, "seed": 3} | ({"dim": 140} if like in ("cells", "embeddings") else {})
    long, short = dpgen.generate(n=2500, workers=3, **keys), dpgen.generate(n=5, workers=1, **keys)
    stored = dpgen.load(dpgen.write(tmp_path, n=2500, shards=3, **keys))
    assert np.array_equal(short.X, long.X[:5])
    assert np.array_equal(stored.X, long.X)
    assert np.array_equal(stored.labels, long.labels)
    assert np.array_equal(stored.subclusters, long.subclusters)
    np.testing.assert_allclose(stored.mixture.log_joint(short.X), long.mixture.log_joint(short.X))


@pytest.mark.parametrize("like", family_names())
def test_the_posterior_is_calibrated_at_a_target_error(like):
    keys = {"prior.k": 3, "dim": 4, "n": 20_000, "seed": 1, "duplicates": 0, "label_noise": 0.05}
    data = dpgen.generate(like=like, bayes_error=0.1, **keys | ({"dim": 12} if like == "cells" else {}))
    posterior = data.posterior()
    assert (posterior.argmax(axis=1) != data.labels).mean() == pytest.approx(0.1, abs=0.01)
    assert posterior.max(axis=1).mean() == pytest.approx(0.9, abs=0.01)


@pytest.mark.parametrize("like", family_names())
def test_difficulty_raises_the_bayes_error_and_keeps_the_labels(like):
    easy, hard = (dpgen.generate(like=like, dim=6, seed=1, difficulty=d, **{"prior.k": 4}) for d in (1, 3))
    assert reference(easy).bayes_error < reference(hard).bayes_error
    assert np.array_equal(easy.labels, hard.labels)


def test_seeds_vary_the_data_and_share_one_description():
    specs = [make_spec(like="tables", levels=3, outliers=0.1).with_seed(seed) for seed in range(12)]
    assert len({spec.dim for spec in specs}) > 6
    assert len({spec.prior.k for spec in specs}) > 4
    assert specs[7] == make_spec(like="tables", levels=3, outliers=0.1, seed=7)
    assert all(spec.describe() == specs[0].describe() | {"seed": spec.seed} for spec in specs)
    assert make_spec(**specs[7].describe()) == specs[7]


def test_any_typed_key_wins():
    spec = make_spec(like="embeddings", prior="dp", alpha=20, n=1e6, dim=768, **{"base.rank": 2})
    assert (spec.prior, spec.n, spec.columns, spec.base.rank) == (dpgen.DP(20), 10**6, 768, 2)
    assert spec.base.decay == make_spec(like="embeddings").base.decay
    assert make_spec(like="tables", clusters=9).prior.k == 9
    assert make_spec(like="tables", prior={"weights": [0.5, 0.5]}).prior == dpgen.Fixed(weights=[0.5, 0.5])
    assert make_spec(like="signals", shape="shell").shape == dpgen.Shell()
    off = make_spec(like="embeddings", sphere=False, zero_sum=False, subclusters=0)
    assert not {"sphere", "subclusters"} & {option.name for option in off.options}


def test_the_command_line_makes_the_same_dataset(cli):
    typed = cli("generate", "like=tables", "dim=2", "base.rank=1", "shape=student_t", "warp=0", "seed=4", "json=true")
    keys = {"like": "tables", "dim": 2, "base.rank": 1, "shape": "student_t", "warp": 0, "seed": 4}
    assert typed.row["dataset"] == str(dpgen.write("datasets", **keys))
    assert typed.row["dataset"] != str(dpgen.write("datasets", **keys | {"warp": None}))
    assert cli("generate", "like=shapes", "json=true").row["dataset"] == str(dpgen.write("datasets", like="shapes"))


def test_a_users_own_family(tmp_path):
    (tmp_path / "mine.yaml").write_text("dim: {uniform: [3, 6]}\nnoise_dims: {uniform: [6, 3], with: dim}\n")
    specs = [make_spec(like=tmp_path / "mine.yaml", seed=seed) for seed in range(40)]
    assert {spec.columns for spec in specs} == {9}
    assert np.ptp(np.bincount([spec.dim for spec in specs])[3:]) <= 2


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"like": "embedings"}, "Did you mean 'embeddings'"),
        ({"like": {"dim": {"uniform": 3}}}, "dim must be such as"),
        ({"like": "tables", "like.hash": "0"}, "has changed"),
        ({"like": "tables", "mixture": {"means": [0]}}, "cannot go with mixture"),
        ({"like": "cells", "sphere": True}, "must stay counts"),
        ({"like": "shapes", "subclusters": 2}, "subclusters cannot go"),
        ({"skew": 2}, "no effect without skewed or bounded"),
        ({"rounded": 0.7, "categorical": 0.7}, "at most 1"),
        ({"mixture": {"means": [[0, 0]]}, "sphere": True}, "cannot go with mixture"),
        ({"duplicates": 0.1, "drift": 1}, "cannot go with drift"),
    ],
)
def test_what_makes_no_sense_is_refused(keys, message):
    with pytest.raises(dpgen.SpecError, match=message):
        dpgen.generate(**keys)


def test_cells_are_normalised_and_reduced_unless_the_user_chooses(tmp_path):
    data = dpgen.load(dpgen.write(tmp_path, like="cells", n=200, dim=300, clusters=3))
    usual, typed, raw = (
        dpgen.evaluate(data, "kmeans", preprocess=steps) for steps in (None, ["log_normalize", "pca"], "none")
    )
    assert np.array_equal(usual.labels, typed.labels)
    assert usual.ari > raw.ari + 0.2
    assert [[step["name"] for step in run.row["preprocess"]] for run in (usual, raw)] == [[], ["none"]]
    assert dpgen.evaluate(data, "kmeans").row["reused"]
    assert dpgen.evaluate(dpgen.generate(like="cells", n=200, dim=300, clusters=3), "kmeans").ari == usual.ari


def by_sign(X):
    return X[:, 0] > 0


def test_an_algorithm_is_one_row_over_families_with_and_without_steps(tmp_path):
    runs = dpgen.benchmark({"like": ["cells", "tables"], "n": 60, "dim": 40}, ["kmeans", by_sign], out=tmp_path)
    assert not dpgen.load_results(tmp_path).superseded.any()
    assert runs.groupby("algorithm").like.nunique().tolist() == [2, 2]
