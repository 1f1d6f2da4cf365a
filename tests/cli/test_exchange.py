"""import, export, score and verify, as typed."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris
from sklearn.metrics import adjusted_rand_score

import dpgen

IRIS = load_iris(as_frame=True)
GUESS = np.digitize(IRIS.data["petal length (cm)"], [2.5, 4.9])


@pytest.fixture
def iris(cli):
    IRIS.data.assign(species=IRIS.target_names[IRIS.target]).to_csv("iris.csv", index=False)
    return cli("import", "file=iris.csv", "json=true").row["dataset"]


def test_import_says_what_it_did(cli):
    Path("a (1).csv").write_text("id,größe,b c,kind\n1,1,2,u\n2,3,4,NOISE\n3,,5,u\n", encoding="utf-8")
    ran = cli("import", "file=a (1).csv", "label=kind", "columns=[b c,größe]", "missing=drop")
    for text in ("n=2 dim=2 clusters=1", "features: 'b c', 'größe'", "dropped 1 of 3", "'NOISE' became outliers"):
        assert text in ran.out


def test_an_imported_dataset_is_clustered(cli, iris):
    row = cli(f"data={iris}", "json=true").row
    labels = pd.read_parquet(row["predictions"])["label"]
    assert row["ari"] == pytest.approx(adjusted_rand_score(IRIS.target, labels)) and row["oracle_ari"] is None


def test_a_score_is_stored_and_replaced_by_name(cli, iris):
    np.savetxt("guess.txt", GUESS)
    row = cli("score", f"data={iris}", "labels=guess.txt", "name=mine", "json=true").row
    assert row["ari"] == pytest.approx(adjusted_rand_score(IRIS.target, GUESS)) and row["note"] is None
    assert pd.read_parquet(row["predictions"])["label"].tolist() == GUESS.tolist()
    assert (
        "replaced the earlier run" in cli("score", f"data={iris}", "labels=iris.csv", "column=species", "name=mine").out
    )
    assert dpgen.load_results()[["algorithm", "ari"]].to_numpy().tolist() == [["mine", 1]]


def test_each_column_and_file_is_a_run_of_its_own(cli, iris):
    for folder in ("p", "q"):
        Path(folder).mkdir()
        pd.DataFrame({"a": GUESS, "b": IRIS.target}).to_csv(f"{folder}/two.csv")
    rows = cli("score", f"data={iris}", "labels=p/two.csv", "json=true").rows
    assert [(row["algorithm"], row["ari"] == 1) for row in rows] == [("two:a", False), ("two:b", True)]
    assert cli("score", "-m", f"data={iris}", "labels=p/two.csv,q/two.csv", "column=a").code == 0
    assert set(dpgen.load_results()["algorithm"]) == {"two:a", "two:b", "p/two.csv:a", "q/two.csv:a"}


def test_one_bad_column_stores_nothing(cli, iris):
    pd.DataFrame({"a": GUESS, "b": [*GUESS[1:], "oops"]}).to_csv("two.csv")
    ran = cli("score", f"data={iris}", "labels=two.csv")
    assert (ran.code, ran.out) == (2, "") and "line 151" in ran.err
    assert not Path(iris, "runs").exists()


def test_unlabelled_data_is_imported_but_not_scored(cli):
    np.save("x.npy", IRIS.data)
    np.save("guess.npy", GUESS)
    row = cli("import", "file=x.npy", "json=true").row
    assert (row["n"], row["dim"], row["k_true"]) == (150, 4, None)
    ran = cli("score", f"data={row['dataset']}", "labels=guess.npy")
    assert ran.code == 2 and "no labels" in ran.err
    assert cli("verify", f"data={row['dataset']}").code == 0


def test_export(cli, iris):
    ran = cli("export", f"data={iris}", "format=clustbench", "file=new/iris")
    assert ran.out.split() == ["new/iris.data.gz", "new/iris.labels0.gz"]
    assert cli("export", f"data={iris}", "file=back.csv", "json=true").row["n"] == 150
    assert pd.read_csv("back.csv").equals(pd.read_csv("iris.csv").rename(columns={"species": "label"}))


def flip(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 3] ^= 4
    path.write_bytes(content)


def truncate(path):
    path.write_bytes(path.read_bytes()[:-9])


@pytest.mark.parametrize("harm", [flip, truncate, Path.unlink])
@pytest.mark.parametrize("name", ["points.parquet", "clusters.parquet", "manifest.json", "labels.parquet", "run.json"])
def test_verify_names_the_damaged_file(cli, iris, name, harm):
    cli("score", f"data={iris}", "labels=iris.csv", "column=species")
    row = cli("verify", f"data={iris}", "json=true").row
    assert (row["status"], row["files"], row["runs"]) == ("ok", 5, 1)
    harm(next(Path(iris).rglob(name)))
    ran = cli("verify", f"data={iris}")
    assert (ran.code, ran.out) == (2, "") and f"{name} is damaged" in ran.err


def test_verify_catches_an_edited_manifest(cli, iris):
    manifest = Path(iris, "manifest.json")
    manifest.write_text(manifest.read_text().replace("setosa", "rose"))
    assert "was changed" in cli("verify", f"data={iris}").err


def test_a_posterior_never_replaces_a_file_of_the_dataset(cli):
    folder = Path(cli("generate", "n=50", "outliers=0.1", "json=true").row["dataset"])
    files = {file: file.read_bytes() for file in folder.glob("*.parquet")}
    assert len(files) == 3
    for file, content in files.items():
        assert cli("posterior", f"data={folder}", f"file={file}").code == 2
        assert file.read_bytes() == content


def test_files_of_one_name_are_both_kept_unless_name_says_otherwise(cli, iris):
    for folder, labels in (("A", GUESS), ("B", IRIS.target)):
        Path(folder).mkdir()
        np.savetxt(f"{folder}/labels.csv", labels)
    for folder in "ABBA":
        cli("score", f"data={iris}", f"labels={folder}/labels.csv")
    perfect = dpgen.load_results().set_index("algorithm")["ari"] == 1
    assert perfect.to_dict() == {"labels": False, "B/labels.csv": True}
    dpgen.score_file(dpgen.load(iris), "B/labels.csv", name="labels")
    assert dpgen.load_results()["ari"].tolist() == [1, 1]


def test_a_file_is_scored_against_a_dataset_in_memory(cli):
    np.savetxt("guess.txt", GUESS)
    result = dpgen.score_file(dpgen.Dataset(IRIS.data, IRIS.target), "guess.txt")["label"]
    assert result.ari == pytest.approx(adjusted_rand_score(IRIS.target, GUESS)) and not Path("datasets").exists()


@pytest.mark.parametrize("sep", [";", ",", "|"])
def test_the_keys_that_settle_a_file(cli, sep):
    Path("a.txt").write_text("1 2\n2024_01;größe;town;u;v\n7;1.5;Rome;0;a\n5;2.5;Bonn;1;a\n".replace(";", sep), "utf-8")
    words = (f"sep={sep}", "skip=1", "header=true", "id=2024_01", "noise=0", "label=[u,v]", "categories=onehot")
    row = cli("import", "file=a.txt", *words, "columns=[größe,town]", "json=true").row
    assert (row["column_names"], row["outlier_rows"]) == (["größe", "town=Bonn", "town=Rome"], 1)


def test_a_collection_goes_on_past_a_refused_file(cli):
    Path("all").mkdir()
    Path("all/a.csv").write_text("a,b\n1,\n")
    np.savez("all/b.npz", X=IRIS.data, labels=IRIS.target)
    for file in ("all", "all/*"):
        ran = cli("import", f"file={file}")
        assert ran.code and "a.csv has missing" in ran.out + ran.err and "n=150 dim=4 clusters=3" in ran.out


@pytest.mark.skipif(not shutil.which("Rscript"), reason="needs R")
def test_noise_is_0_in_r(cli, iris):
    Path("fit.R").write_text(
        "a <- commandArgs(TRUE); x <- read.csv(a[1])[[3]]\n"
        "write.csv(findInterval(x, c(2.5, 4.9)), a[2]); file.copy(a[2], 'r.csv')\n"
    )
    ran = cli(f"data={iris}", "algorithm=command", "algorithm.run=Rscript fit.R {input} {output}", "algorithm.noise=0")
    assert ran.code == 0
    cli("score", f"data={iris}", "labels=r.csv", "noise=0")
    files = dpgen.load_results()["predictions"]
    assert [pd.read_parquet(file)["label"].tolist() for file in files] == [np.where(GUESS, GUESS, -1).tolist()] * 2
