import json

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dpgen

RICH = {"prior": dpgen.HDP(), "base": dpgen.Anisotropic(), "shape": dpgen.Mixed(), "outliers": 0.1, "drift": 1e-4}


@given(st.integers(7, 150_000), st.integers(1, 7), st.sampled_from([{}, RICH]), st.randoms())
def test_shards_in_any_order_equal_the_whole_bit_for_bit(tmp_path_factory, n, shards, options, random):
    out, whole = tmp_path_factory.mktemp("out"), dpgen.generate(n=n, **options)
    order = random.sample(range(shards), shards)
    (folder,) = {dpgen.write(out, n=n, shard=shard, shards=shards, **options) for shard in order}
    data = dpgen.load(folder)
    assert np.array_equal(data.X, whole.X)
    assert np.array_equal(data.labels, whole.labels)
    assert all(np.array_equal(data.table[key], whole.table[key]) for key in whole.table)
    assert list(out.iterdir()) == [folder] == [dpgen.write(out, n=n, **options)]


def test_missing_shards_are_named_and_only_they_are_made(cli, tmp_path):
    keys = ["n=1200", "shards=12"]
    (folder,) = {row["dataset"] for row in cli("-m", *keys, "shard=0,2,3,11", "json=true").rows}
    for words in (["verify", f"data={folder}"], [f"data={folder}"], ["n=1200"]):
        ran = cli(*words)
        assert ran.code == 2
        assert "8 of its 12 shards are missing (1, 4-10)" in ran.err
    with pytest.raises(dpgen.SpecError, match="missing"):
        dpgen.load(folder)
    early = next(tmp_path.glob("datasets/.shards/*/part-00002/points.parquet")).stat().st_ino
    assert "complete" in cli("generate", "-m", *keys, "shard=range(0,12)").out
    points = tmp_path / folder / "points.parquet"
    assert (points / "part-00002.parquet").stat().st_ino == early
    assert cli("verify", f"data={folder}").code == 0
    whole = dpgen.generate(n=1200)
    for table in (pd.read_parquet(points), pl.read_parquet(points), duckdb.read_parquet(f"{points}/*.parquet").df()):
        assert np.array_equal(table.to_numpy(), np.column_stack([whole.X, whole.labels]))


def test_racing_shards_finish_the_dataset_once(start, tmp_path):
    jobs = [start("generate", "n=1e6", "shards=3", f"shard={i % 3}", "json=true") for i in range(6)]
    (folder,) = {json.loads(job.communicate()[0])["dataset"] for job in jobs}
    assert [job.returncode for job in jobs] == [0] * 6
    assert np.array_equal(dpgen.load(tmp_path / folder).X, dpgen.generate(n=10**6).X)


def test_the_last_shard_of_a_hundred_billion_rows(tmp_path):
    dpgen.write(tmp_path, n=10**11, shards=100_000, shard=99_999)
    last = pd.read_parquet(next(tmp_path.glob(".shards/*/part-99999/points.parquet")))
    table = dpgen.generate(n=10**5).table
    assert len(last) == last.x0.nunique() == 10**6
    assert (last.label == 0).mean() == pytest.approx(table["weight"][0], abs=0.002)
    np.testing.assert_allclose(last[last.label == 0][["x0", "x1"]].mean(), table["mean"][0], atol=0.005)


@pytest.mark.parametrize("words", ["shard=0", "shards=4 shard=4", "shards=0", "n=3 shards=4", "shards=x shard=0"])
def test_bad_shards(cli, tmp_path, words):
    ran = cli("generate", *words.split())
    assert ran.code == 2
    assert "shard" in ran.err
    assert not list(tmp_path.iterdir())


def test_one_damaged_part_is_made_again_alone(cli, tmp_path):
    folder = dpgen.write(tmp_path, n=3000, shards=3)
    part = folder / "points.parquet/part-00001.parquet"
    part.write_bytes(part.read_bytes()[:-1] + b"?")
    assert "Delete that part" in cli("verify", f"data={folder}").err
    part.unlink()
    assert np.array_equal(dpgen.load(dpgen.write(tmp_path, n=3000, shards=3)).X, dpgen.generate(n=3000).X)
