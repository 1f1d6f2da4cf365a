"""Run this study again, and compare its scores with those in results.csv.

    python rerun.py

It needs only Python. It makes a folder named rerun in the current one, with a copy of the study's files and a new
virtual environment that has the same version of every package. With --no-install it uses the packages that you have.
"""

# dpgen copies this file beside a study's report, where it runs alone: it may import only the standard library.

import argparse
import csv
import glob
import json
import os
import platform
import shutil
import subprocess
import sys
import venv
import zipfile
from pathlib import Path
from typing import Any

SAVED = Path(__file__).resolve().parent
TOLERANCE = 1e-9
NAMING = ("algorithm", "parameters", "preprocess", "search", "algorithm_seed")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--no-install", action="store_true")
    install = not parser.parse_args().no_install
    facts = json.loads((SAVED / "environment.json").read_text(encoding="utf-8"))
    work = Path("rerun").resolve()
    prepare(work, facts)
    tools = work / ".venv" / ("Scripts" if os.name == "nt" else "bin") if install else Path(sys.executable).parent
    path = os.pathsep.join([str(tools), os.environ.get("PATH", "")])
    if install:
        venv.create(work / ".venv", with_pip=True)
    if lacking := [name for name in facts["programs"] if not shutil.which(name, path=path)]:
        sys.exit(f"The study runs {' and '.join(lacking)}. Install that, and run this again.")
    python = str(tools / "python") if install else sys.executable
    environment = os.environ | {"PATH": path, "PYTHONPATH": str(work / ".dpgen")}
    pip = [python, "-m", "pip", "install", "--quiet", "--requirement", str(SAVED / "requirements.txt")]
    if install and subprocess.call(pip, env=environment):
        sys.exit(f"pip could not install requirements.txt. It was written for Python {facts['python']}.")
    results = work / facts["report"] / "results.csv"
    results.unlink(missing_ok=True)
    study = [python, "-m", "dpgen", "study", f"file={facts['file']}", "out=datasets"]
    status = subprocess.call(study, cwd=work, env=environment)
    return compare(SAVED / "results.csv", results) if results.exists() else status or 1


def prepare(work: Path, facts: dict[str, Any]) -> None:
    if work.exists() and not (work / ".dpgen").exists():
        sys.exit(f"{work} exists, and this script did not make it. Run it from another folder.")
    if platform.python_version_tuple()[:2] != tuple(facts["python"].split(".")[:2]):
        print(f"Note: the study ran on Python {facts['python']}, and this is {platform.python_version()}.")
    shutil.rmtree(work / ".dpgen", ignore_errors=True)
    with zipfile.ZipFile(SAVED / "dpgen.zip") as archive:
        archive.extractall(work / ".dpgen")
    shutil.copytree(SAVED / "source", work, dirs_exist_ok=True)
    for name in facts["data"]:
        data = Path(name).expanduser()
        if not (work / data).exists() and not glob.glob(str(data), root_dir=work, recursive=True):  # noqa: PTH207
            sys.exit(f"The study's real data were not saved with it. Put them at {work / data}, and run this again.")


def scores(file: Path) -> dict[tuple[str, ...], tuple[str, float]]:
    csv.field_size_limit(2**30)
    with file.open(newline="", encoding="utf-8") as text:
        return {
            (Path(row["dataset"].replace("\\", "/")).name, *(row[key] for key in NAMING)): (
                row["status"] + row["tuned"],
                float(row["ari"] or 0),
            )
            for row in csv.DictReader(text)
        }


def compare(saved: Path, new: Path) -> int:
    before, after = scores(saved), scores(new)
    same = {key for key in before.keys() & after.keys() if before[key][0] == after[key][0]}
    same = {key for key in same if abs(before[key][1] - after[key][1]) <= TOLERANCE}
    if not (changed := sorted((before.keys() | after.keys()) - same)):
        print(f"All {len(same):,} runs have the same ARI as in {saved}.")
        return 0
    print(f"{len(changed):,} of {len(changed) + len(same):,} runs differ from {saved}, among them:")
    for key in changed[:10]:
        was, now = (f"{table[key][1]:.6f}" if key in table else "no run" for table in (before, after))
        print(f"  {key[1]} on {key[0]}: {was} before, {now} now")
    return 1


if __name__ == "__main__":
    sys.exit(main())
