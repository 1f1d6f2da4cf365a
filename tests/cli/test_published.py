"""Every row of the public folder's expected.csv, through the commands."""

import csv

import pytest

DATA_OF = {"sipu/s1-label.pa": "sipu/s1.txt"}


@pytest.fixture
def expected(public):
    with (public / "expected.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert {row["kind"] for row in rows} == {"dataset", "labels"}
    return rows


def imported(cli, public, file, reference, *words):
    labels = [] if reference.startswith("last ") else [f"labels={public / reference}"]
    return cli("import", f"file={public / file}", *labels, *words, "json=true")


def test_shapes(cli, public, expected):
    for want in (row for row in expected if row["kind"] == "dataset"):
        missing = int(want["n_rows_missing"])
        ran = imported(cli, public, want["file"], want["reference"])
        if missing:
            assert ran.code == 2 and f"({missing}, first on line" in ran.err
            ran = imported(cli, public, want["file"], want["reference"], "missing=drop")
        got = [ran.row[key] for key in ("n", "dim", "k_true", "outlier_rows", "dropped_rows")]
        shape = [int(want["n"]) - missing, *(int(want[key]) for key in ("d", "n_classes", "n_noise")), missing]
        assert got == shape, want["file"]


def test_scores(cli, public, expected):
    scored = {}
    for want in (row for row in expected if row["kind"] == "labels"):
        file, reference = want["file"], want["reference"]
        if file not in scored:
            points = DATA_OF.get(reference) or reference.partition(".labels")[0] + ".data.gz"
            data = imported(cli, public, points, reference).row["dataset"]
            rows = cli("score", f"data={data}", f"labels={public / file}", "json=true").rows
            scored[file] = {row["column"]: row for row in rows}
        got = scored[file][want["column"] or "label"]
        value = got["nca" if want["metric"] == "NCA" else "accuracy"]
        assert got["n"] == int(want["n"])
        assert value == pytest.approx(float(want["recomputed_value"]), abs=1e-9), want
        assert got["ari"] == pytest.approx(float(want["recomputed_ari"]), abs=1e-9), want
        if published := want["published_value"]:
            assert f"{value:.{len(published) - 2}f}" == published


def test_a_published_score_is_the_best_over_the_labellings(cli, public, expected):
    data = cli("import", f"file={public / 'clustbench/graves/zigzag_noisy.data.gz'}", "json=true").row["dataset"]
    published = [row for row in expected if row["dataset"] == "graves/zigzag_noisy" and row["published_value"]]
    assert len(published) == 5
    for want in published:
        row = cli(
            "score", f"data={data}", f"labels={public / want['file']}", f"column={want['column']}", "json=true"
        ).row
        assert f"{row['nca']:.2f}" == want["published_value"]
