"""From a file to a table, and from a folder to files."""

import gzip
import shutil
import subprocess
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
import scipy.io
import scipy.sparse

import dpgen
from dpgen import SpecError, import_data, read_labels

X = np.array([[0.5, 2], [1.5, 0], [3, 4.25], [5, 6]])
LABELS = [0, 1, 0, 1]
ROWS = ["0.5,2,u", "1.5,0,v", "3,4.25,u", "5,6,v"]


def assert_right(data):
    assert (data.X.tolist(), data.labels.tolist()) == (X.tolist(), LABELS)


@pytest.mark.parametrize(
    ("top", "sep", "keys"),
    [
        ("My survey; spring, 2020\n\na,b,label\n", ",", {}),
        ("My survey,,\n,,\na,b,label\n", ",", {}),
        ("My survey\n", ",", {}),
        ("sep=;\na;b;label\n", ";", {}),
        ("# a, b, c\n# made up\n", "|", {}),
        ("Survey of 2020 and later\na  b  label\n", " \t ", {}),
        ("a:b:label\n", ":", {"sep": ":"}),
        ("a\tb\tlabel\n", "\t", {"sep": "tab"}),
        ("1,2,3\n4,5,6\n", ",", {"skip": 2}),
    ],
)
def test_what_stands_above_the_table(top, sep, keys):
    Path("a.txt").write_text(top + "\n".join(ROWS).replace(",", sep))
    assert_right(import_data("a.txt", **keys))


def test_a_separator_that_only_some_rows_hold_is_text():
    Path("a.txt").write_text("\n".join(ROWS).replace("v", "v;w"))
    assert import_data("a.txt").class_names == ["u", "v;w"]


def test_columns_aligned_with_runs_of_tabs():
    Path("a.txt").write_text("0.5\t2\tu\n1.5\t\t0\tv\n3\t4.25\tu\n5\t6\tv\n")
    assert_right(import_data("a.txt"))


@pytest.mark.parametrize("header", ["label x y\n", ""])
def test_a_class_that_opens_with_a_hash_is_no_comment(header):
    Path("a.txt").write_text(f"# notes\n{header}#red 0.5 2\nblue 1.5 0\n## Size: 2\n#red 3 4.25\nblue 5 6\n")
    assert_right(import_data("a.txt", label="first"))


@pytest.mark.parametrize("extension", ["gz", "bz2"])
def test_compressed_text(extension):
    pd.DataFrame(X, columns=["a", "b"]).assign(label=LABELS).to_csv(f"a.csv.{extension}")
    assert_right(import_data(f"a.csv.{extension}"))


@pytest.mark.parametrize("top", [b"", b"1.5,2\n" * 20_000, b"1.5 2\n" * 20_000], ids=["alone", "commas", "spaces"])
def test_an_endless_line_is_refused_before_its_end(top):
    """The file is cut short, so a reader that went on to its end would complain of that instead."""
    Path("a.csv.gz").write_bytes(gzip.compress(top) + gzip.compress(b"1" * 2**23) * 128 + b"\x1f\x8b\x08")
    with pytest.raises(SpecError, match="a line of over"):
        import_data("a.csv.gz")


def test_the_first_visible_sheet():
    book = openpyxl.Workbook()
    book.active.append([9.5, 9.5])
    sheet = book.create_sheet("data")
    for row in (["A title"], [], ["a", "b", "label"], *([*x, c] for x, c in zip(X.tolist(), LABELS, strict=True))):
        sheet.append(row)
    book.active = sheet
    book.worksheets[0].sheet_state = "hidden"
    book.save("a.xlsx")
    assert_right(data := import_data("a.xlsx"))
    assert "read the sheet 'data', of 2" in data.notes
    assert import_data("a.xlsx", sheet="Sheet").n == import_data("a.xlsx", sheet=1).n == 1
    with pytest.raises(SpecError, match="Did you mean 'data'"):
        import_data("a.xlsx", sheet="date")


@pytest.mark.parametrize(
    ("row", "construct"),
    [("1 2 u", "spaces"), ("1,2,u,", "comma at the end"), ("1,2,u % c", "comment"), ("1,2,u,{2}", "instance weight")],
)
def test_arff_names_what_it_cannot_read(row, construct):
    head = "@relation r\n@attribute a numeric\n@attribute b numeric\n@attribute class {u,v}\n@data\n"
    Path("a.arff").write_text(f"{head}{row}\n3,4,v\n")
    with pytest.raises(SpecError, match=f"line 6: .*{construct}"):
        import_data("a.arff")


def test_fcps_finds_its_classes_and_aligns_them_by_key():
    rows = "".join(f"{10 * i}\t{a}\t7\t{b}\n" for i, (a, b) in enumerate(X))
    Path("a.lrn").write_text(f"# a comment\n% 4\n% 4\n% 9\t1\t0\t1\n% Key\tleg length\tunused\tC2\n{rows}")
    Path("a.cls").write_text("% 4\n% 1\tone\t255\t0\t0\n30\t2\n0\t1\n10\t2\n20\t1\n")
    assert_right(data := import_data("a.lrn"))
    assert data.column_names == ["leg length", "C2"]
    Path("a.cls").write_text("% 4\n30\t2\n0\t1\n")
    with pytest.raises(SpecError, match="declares 4 rows, and has 2"):
        import_data("a.lrn")


@pytest.mark.parametrize(
    "arrays",
    [
        {"X": X, "Y": np.array([[1], [2], [1], [2]])},
        {"fea": scipy.sparse.csc_matrix(X), "gnd": [1.0, 2, 1, 2], "k": 2},
        {"meas": X, "labels": np.array(["u", "v", "u", "v"], dtype=object)},
    ],
)
def test_matlab(arrays):
    scipy.io.savemat("a.mat", arrays)
    assert_right(import_data("a.mat"))


def test_sheet_chooses_among_arrays():
    np.savez("a.npz", raw=X + 1, scaled=X, y=LABELS)
    with pytest.raises(SpecError, match="sheet="):
        import_data("a.npz")
    assert_right(import_data("a.npz", sheet="scaled"))


def test_anndata():
    anndata = pytest.importorskip("anndata")
    obs = pd.DataFrame({"cell_type": pd.Categorical(["T", "B", "T", "B"]), "n_genes": 2}, index=[*"wxyz"])
    genes = pd.DataFrame(index=["CD4", "TARGET"])
    cells = anndata.AnnData(scipy.sparse.csr_matrix(X), obs=obs, var=genes, obsm={"X_pca": X[:, :1]})
    cells.write_h5ad("a.h5ad")
    assert_right(data := import_data("a.h5ad"))
    assert (data.column_names, data.class_names) == (["CD4", "TARGET"], ["T", "B"])
    assert import_data("a.h5ad", sheet="X_pca").X.tolist() == X[:, :1].tolist()
    obs[["cell_type"]][::-1].to_csv("answer.csv")
    assert dpgen.score(data.labels, read_labels("answer.csv", data)["cell_type"]).ari == 1
    assert read_labels("a.h5ad", data, "cell_type")["cell_type"].tolist() == LABELS


@pytest.mark.skipif(not shutil.which("Rscript"), reason="needs R")
def test_files_that_r_writes():
    script = """write.csv(iris, "1.csv"); write.table(iris, "2.txt"); write.csv2(iris, "3.csv")
    write.table(iris, "4.tsv", quote=FALSE, sep="\\t"); write.table(iris, "5.txt", quote=FALSE, row.names=FALSE)"""
    subprocess.run(["Rscript", "-e", script], check=True)
    found = [import_data(file, decimal="comma" if file.stem == "3" else "point") for file in Path().glob("?.*")]
    assert len(found) == 5 and len({data.spec["content"] for data in found}) == 1
    assert (found[0].X.shape, found[0].class_names) == ((150, 4), ["setosa", "versicolor", "virginica"])


def test_a_folder_or_a_pattern_is_a_collection():
    Path("all/deep").mkdir(parents=True)
    np.savez("all/a.npz", X=X, labels=LABELS)
    Path("all/b [1].csv").write_text("\n".join(ROWS))
    np.savetxt("all/deep/c.data.gz", X)
    for i, labels in enumerate(([1, 2, 1, 2], [1, 1, 0, 2])):
        np.savetxt(f"all/deep/c.labels{i}.gz", labels, fmt="%d")
    for name in ("README.txt", "deep/c.txt", ".hidden.csv", "plot.png"):
        Path("all", name).write_text("About these files")
    for _ in range(2):  # the second time, the folder holds their datasets too
        a, b, c = import_data("all", "all/datasets")
    for data in (a, b, c):
        assert_right(data)
    assert [other.tolist() for other in c.other_labels] == [[0, 0, -1, 1]]
    assert [data.spec["source"] for data in import_data("all/**/*.gz")] == ["c.data.gz"]
    assert not import_data("all/deep/c.data.gz", labels="all/deep/c.labels0.gz").other_labels
    assert_right(import_data("all/b [1].csv"))


def test_a_refused_file_does_not_stop_its_collection():
    Path("a.csv").write_text("a,b\n1,\n")
    np.savez("b.npz", X=X, labels=LABELS)
    with pytest.raises(SpecError, match=r"a\.csv has missing"):
        import_data(".")
    assert len(list(Path("datasets").glob("b-*"))) == 1
    for file, message in (("*.xlsx", "no data files"), ("c.csv", "does not exist")):
        with pytest.raises(SpecError, match=message):
            import_data(file)


@pytest.mark.parametrize(
    ("text", "folder"),
    [
        ("id,a,label\ns2,1.5,u\ns1,-0,noise\ns3,2,v\n", "a-n3-d1-4d092beb"),
        ('"a" "b"\n"7" 0.5 1\n"2" 0.7 3\n', "a-n2-d2-d42c5110"),
        ("# u v\n0.5 1.5\n2.5 3.5\n", "a-n2-d2-749ff7cb"),
        ("0,1\n0.5,1.5\n2.5,3.5\n", "a-n2-d2-50b7dced"),
        ("1.5;2;02\n2.5;3;Ear\n3;3;Head\n4;1;Ear\n", "a-n4-d2-d6f1f619"),
    ],
)
def test_a_file_keeps_the_folder_name_of_release_0_1_0(text, folder):
    Path("a.csv").write_text(text)
    assert import_data("a.csv").folder.name == folder
