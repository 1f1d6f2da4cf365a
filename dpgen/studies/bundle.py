"""The folder from which a co-author runs a study again."""

import json
import platform
import shutil
import warnings
import zipfile
from collections.abc import Sequence
from importlib import metadata
from pathlib import Path

import dpgen
from dpgen.evaluation.records import Run
from dpgen.evaluation.rows import frame_of
from dpgen.exchange.spreadsheet import escape_formula
from dpgen.resources import CONF
from dpgen.studies.requirements import DISTRIBUTION, Needs, own_requirements, programs_of
from dpgen.studies.study_file import StudyFile
from dpgen.studies.sweep import listed

PACKAGE = Path(dpgen.__file__).parent
SCRIPT = "rerun.py"


def write_bundle(folder: Path, file: StudyFile, runs: Sequence[Run]) -> None:
    """Beside the report in ``folder``. The current folder must be the study's."""
    results = frame_of(runs).map(lambda cell: escape_formula(cell) if isinstance(cell, str) else cell)
    results.to_csv(folder / "results.csv", index=False, lineterminator="\n")
    needs = Needs(file, runs)
    for place, source in needs.files.items():
        (target := folder / "source" / place).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, target)
    if needs.left_out:
        names = ", ".join(sorted(needs.left_out)[:5])
        warnings.warn(f"not copied for a co-author, since hidden or outside the study's folder: {names}", stacklevel=2)
    lines = [_pinned(name, version) for name, version in needs.packages().items()]
    (folder / "requirements.txt").write_text("\n".join(lines) + "\n", encoding="utf-8")
    _zip_dpgen(folder / "dpgen.zip")
    shutil.copy(Path(__file__).with_name(SCRIPT), folder / SCRIPT)
    facts = {
        "file": file.path.name,
        "report": file.report_folder.name,
        "python": platform.python_version(),
        "platform": platform.platform(),
        "dpgen": dpgen.__version__,
        "programs": list(programs_of(run.algorithm for run in runs)),
        "data": _data_paths(file),
    }
    (folder / "environment.json").write_text(json.dumps(facts, indent=1) + "\n", encoding="utf-8")


def _data_paths(file: StudyFile) -> list[str]:
    """Of the real data. They are often private or large, so only ``include`` copies them."""
    entries = [entry if isinstance(entry, dict) else {"data": entry} for entry in listed(file.keys["datasets"])]
    return [
        str(path) for entry in entries for key in ("data", "file", "labels") for path in listed(entry.get(key) or [])
    ]


def _pinned(name: str, version: str) -> str:
    """A package that came from a repository is named by its commit, since no index need have it."""
    origin = json.loads(metadata.distribution(name).read_text("direct_url.json") or "{}")
    if control := origin.get("vcs_info"):
        return f"{name} @ {control['vcs']}+{origin['url']}@{control['commit_id']}"
    return f"{name}=={version}"


def _zip_dpgen(path: Path) -> None:
    """The very code that ran, which a version number does not single out."""
    files = {Path("dpgen", file.relative_to(PACKAGE)): file for file in PACKAGE.rglob("*")}
    files |= {Path("dpgen", "conf", file.relative_to(CONF)): file for file in CONF.rglob("*")}
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        about = ["Metadata-Version: 2.1", f"Name: {DISTRIBUTION}", f"Version: {dpgen.__version__}"]
        about += [f"Requires-Dist: {line}" for line in own_requirements()]
        archive.writestr(f"{DISTRIBUTION.replace('-', '_')}-{dpgen.__version__}.dist-info/METADATA", "\n".join(about))
        for place, file in sorted(files.items()):
            if file.is_file() and "__pycache__" not in place.parts:
                archive.write(file, place)
