"""Runs what the manual shows, each page from top to bottom in an empty folder.

A ``python`` block is executed, and so is each ``python -m dpgen`` line of an ``sh`` block. A block whose
first line is a comment such as ``# file: fit.py`` is saved under that name. ``bash`` marks what cannot
run here: setting up, and work for a cluster or for minutes.
"""

import re
import shlex
import sys
from pathlib import Path

import pytest
import yaml

from dpgen.cli.catalogue import commands
from dpgen.resources import CONF

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page(page, cli):
    text, namespace = page.read_text(encoding="utf-8"), {}
    for target in re.findall(r"\]\((?!http|#)([^)#]+)", text):
        assert (page.parent / target).exists(), target
    sys.path.append(str(Path.cwd()))
    for language, code in re.findall(r"^```(\w*)\n(.*?)^```", text, re.S | re.M):
        if saved := re.match(r"(?:#|//) file: (\S+)\n", code):
            Path(saved[1]).parent.mkdir(parents=True, exist_ok=True)
            Path(saved[1]).write_text(code[saved.end() :], encoding="utf-8")
        elif language == "python":
            exec(code, namespace)
        elif language == "sh":
            for line in code.replace("\\\n", " ").splitlines():
                words = shlex.split(line, comments=True)
                assert words[:3] in ([], ["python", "-m", "dpgen"]), line
                if words:
                    ran = cli(*words[3:])
                    assert ran.code == 0, (line, ran.out, ran.err)


def test_every_key_and_choice_is_in_the_manual_and_every_page_in_the_readme(cli):
    keys, manual = (ROOT / "docs/keys.md").read_text(encoding="utf-8"), "".join(p.read_text("utf-8") for p in PAGES)
    for command in commands():
        shown, helped = yaml.safe_load(cli(command, "--cfg", "job").out), cli(command, "--help").out
        for key in shown.keys() - {"where"}:  # that is where the report's filters go, under their own names
            assert re.search(rf"`{key}[`=]", keys), (command, key)
            assert key in helped or key in ("out", "workers"), (command, key)
    for path in CONF.glob("*/*.yaml"):
        assert path.stem in manual
    readme = PAGES[0].read_text(encoding="utf-8")
    assert all(f"docs/{page.name}" in readme for page in PAGES[1:])
