"""import, export, score and verify, as typed."""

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
