from pathlib import Path

import dpgen


def halves(X, at=0.0):
    return X[:, 0] > at


def files():
    return {path: path.read_bytes() for path in Path("datasets").rglob("*") if path.is_file()}


def test_prune_removes_superseded_runs_and_trials_and_nothing_else(cli):
    def run(version):
        method = {"_target_": halves, "version": version, "search_space": {"at": [1]}}
        return dpgen.benchmark({"n": 30}, method, tune={"trials": 2, "seeds": 1})

    folder = dpgen.benchmark({"n": 30}, "kmeans").dataset[0]
    Path("labels.csv").write_text("0\n1\n" * 15)
    assert cli("score", f"data={folder}", "labels=labels.csv", "name=halves").code == 0
    kept = files()
    run("old")
    old = {path for path in files().keys() - kept.keys() if {"runs", "trials"} & set(path.parts)}
    run("new")
    before = files()

    listed = dpgen.runs()
    assert files() == before and listed.runs.sum() == len(dpgen.load_results()) == 6
    (superseded,) = listed[listed.superseded].to_dict("records")
    assert (superseded["version"], superseded["runs"], superseded["trials"]) == ("old", 2, 2)
    assert superseded["bytes"] == sum(len(before[path]) for path in old)
    assert "Add prune=true" in cli("runs").out

    assert "removed: runs=2 trials=2" in cli("runs", "prune=true").out
    assert files() == {path: content for path, content in before.items() if path not in old}
    assert run("new").reused.all() and not dpgen.runs(prune=True).removed.any()


def test_the_version_that_the_user_came_back_to_is_kept(cli):
    for version in (1, 2, 1):
        dpgen.benchmark({"n": 30}, {"_target_": halves, "version": version})
    assert dpgen.runs(prune=True).set_index("version").removed.to_dict() == {"1": False, "2": True}


def test_what_cannot_be_read_is_left_alone(cli):
    assert "is not a folder" in cli("runs").err
    dpgen.benchmark({"n": 30}, halves)
    next(Path("datasets").glob("*/runs/*/run.json")).write_text("{")
    before, ran = files(), cli("runs", "prune=true")
    assert "left alone" in ran.err and "no runs are stored" in ran.out and files() == before
