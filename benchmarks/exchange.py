"""import, export, score and verify, beside the pandas, NumPy or Arrow calls that a user would write instead."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
from scipy.io.arff import loadarff

import dpgen
from benchmarks.timing import best, command, header, peak_megabytes, python, row
from dpgen.exchange.exporting import export
from dpgen.exchange.importing import import_data
from dpgen.exchange.labels import read_labels
from dpgen.storage.verifying import verify


def speed(folder, n=300_000, dim=8, n_labels=3_000_000):
    stored = dpgen.write(folder, n=n, dim=dim)
    frame = pd.read_parquet(stored / "points.parquet")
    labelled = dpgen.generate(n=n_labels, dim=1)
    X, labels = frame.to_numpy()[:, :dim], labelled.labels
    csv, arff, table, answer, keyed = (folder / name for name in ("a.csv", "a.arff", "a.data.gz", "b.csv", "c.csv"))
    for file in (csv, arff, table):
        export(dpgen.load(stored), file)
    pd.DataFrame({"label": labels}).to_csv(answer, index=False)
    pd.DataFrame({"label": labels}).sample(frac=1, random_state=0).to_csv(keyed, index_label="id")

    wide, small = folder / "wide.csv", folder / "small.csv"
    export(dpgen.generate(n=1000, dim=3000), wide)
    export(dpgen.generate(n=150, dim=4), small)

    counts, named = folder / "counts.csv", folder / "named.csv"
    pd.DataFrame(np.random.default_rng(0).poisson(1, (1000, 3000))).add_prefix("g").assign(label=0).to_csv(counts)
    frame.round(2).rename(index="row{}".format).to_csv(named)

    def importing(name, file):
        return name, lambda: import_data(file), "read_csv, to_parquet", lambda: pd.read_csv(file).to_parquet("a.pq")

    def importing_by_command(name, file):
        script = f"import pandas; pandas.read_csv({str(file)!r}).to_parquet('a.pq')"
        return name, partial(command, "import", f"file={file}"), "the same, as a script", partial(python, "-c", script)

    def exporting(file):
        return lambda: export(dpgen.load(stored, lazy=True), file)

    read_checked = partial(pq.read_table, stored / "points.parquet", page_checksum_verification=True)
    jobs = [
        importing("import CSV", csv),
        importing("import CSV, 1,000 rows of 3,000", wide),
        importing("import CSV, 1,000 rows of 3,000 counts", counts),
        importing("import CSV, short numbers and text ids", named),
        importing_by_command("import CSV, command line", csv),
        importing_by_command("import CSV, command line, 150 rows of 4", small),
        ("import clustbench", lambda: import_data(table), "loadtxt", lambda: np.loadtxt(table)),
        ("import ARFF", lambda: import_data(arff), "SciPy's loadarff", lambda: loadarff(arff)),
        ("export CSV", exporting("a.csv"), "to_csv", lambda: frame.to_csv("a.csv", index=False)),
        ("export NPZ", exporting("a.npz"), "read_parquet, savez", lambda: (read_checked(), np.savez("a.npz", X=X))),
        ("verify", lambda: verify(stored), "read_table, checked", read_checked),
        ("read labels", lambda: read_labels(answer, labelled), "read_csv", lambda: pd.read_csv(answer)),
        (
            "read labels with shuffled ids",
            lambda: read_labels(keyed, labelled),
            "read_csv, sort_index",
            lambda: pd.read_csv(keyed, index_col="id").sort_index(),
        ),
    ]
    header(f"{n:,} rows of {dim}, or {n_labels:,} labels", "seconds", "peer", "seconds", "ratio")
    for name, job, peer_name, peer in jobs:
        ours, theirs = best(job), best(peer)
        row(name, ours, peer_name, theirs, ours / theirs)


def memory(folder, n=10**7):
    stored = dpgen.write(folder, n=n)
    np.save(folder / "labels.npy", dpgen.load(stored, lazy=True).labels)
    commands = {
        "score": [f"labels={folder / 'labels.npy'}"],
        "verify": [],
        "export": [f"file={folder / 'large.csv'}"],
    }
    header(f"{n:,} rows of 2", "peak MB")
    for name, words in commands.items():
        code = f"from dpgen.cli.main import main\nassert not main({[name, f'data={stored}', *words]})"
        row(name, round(peak_megabytes(code)))


def main():
    with tempfile.TemporaryDirectory() as folder:
        speed(Path(folder))
        print()
        memory(Path(folder))
