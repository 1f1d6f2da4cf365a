from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import dpgen

RNG = np.random.default_rng(0)
SIDE = RNG.random(900) < 0.3
HEIGHT, MASS = 1.6 + 0.4 * SIDE + 0.03 * RNG.standard_normal(900), 7e4 + 5e3 * RNG.standard_normal(900)


def imported(cli, **columns):
    pd.DataFrame(columns).to_csv("real.csv", index=False)
    return cli("import", "file=real.csv", "json=true").row["dataset"]


def test_a_twin_has_the_real_columns_units_and_clusters(cli):
    real = imported(cli, height=HEIGHT, mass=MASS)
    row = cli("twin", f"data={real}", "n=5000", "json=true").row
    twin = dpgen.load(row["dataset"])
    assert (twin.n, twin.column_names) == (5000, ["height", "mass"])
    np.testing.assert_allclose(twin.X.mean(axis=0), [HEIGHT.mean(), MASS.mean()], rtol=0.02)
    np.testing.assert_allclose(twin.X.std(axis=0), [HEIGHT.std(), MASS.std()], rtol=0.1)
    assert np.sort(twin.table["weight"])[-2:] == pytest.approx([0.3, 0.7], abs=0.05)
    assert row["auc"] == pytest.approx(0.5, abs=0.06)
    assert Path(row["file"]).read_bytes().startswith(b"\x89PNG")
    assert "dpmm^" in cli(f"data={row['dataset']}", "algorithm=dpmm").out


def test_a_poor_twin_is_called_poor(cli):
    real = imported(cli, **dict(zip("abcd", RNG.integers(0, 30, (4, 600)) ** 4 % 13, strict=True)))
    assert "a poor twin" in cli("twin", f"data={real}").out
    assert "a poor twin" in cli("twin", f"data={real}", "n=15").out


def test_constant_and_dependent_columns_stay_so(cli):
    real = dpgen.load(imported(cli, height=HEIGHT, inches=HEIGHT / 0.0254, year=2020.0, none=0.0))
    twins = dpgen.Twins(real)
    twin = twins.generate(seed=1)
    assert (twin.X[:, 2] == 2020).all()
    np.testing.assert_allclose(twin.X[:, 3], 0, atol=1e-90)
    np.testing.assert_allclose(twin.X[:, 1] * 0.0254, twin.X[:, 0], rtol=1e-4)
    assert twins.auc(twin) < 0.6
    assert dpgen.evaluate(twin, lambda X: X[:, 0] > 1.8).oracle_ari > 0.95


def test_twins_sweep(cli):
    real = imported(cli, height=HEIGHT, mass=MASS)
    rows = cli("twin", f"data={real}", "n=200", "repeats=2", "-m", "algorithm=dpmm,kmeans", "json=true").rows
    assert [(row["algorithm"], row["at_home"]) for row in rows] == [("dpmm", True)] * 2 + [("kmeans", False)] * 2
    assert len({row["dataset"] for row in rows}) == 2
    assert rows[0]["ari"] > 0.9 > 0.2 > rows[2]["ari"]  # k-means sees nothing but the column in grams
