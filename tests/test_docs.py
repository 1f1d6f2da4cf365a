"""Runs what the manual shows, each page from top to bottom in an empty folder.

A ``python`` block is executed, and so is each ``python -m dpgen`` line of an ``sh`` block. A ``console`` block is
one command after ``$``, and then what it must print. A block whose first line is a comment such as
``# file: fit.py`` is saved under that name. ``bash`` marks what cannot run here: setting up, and work for a cluster
or for minutes.
"""

import re
import shlex
import sys
from pathlib import Path

import pytest
import yaml

import dpgen
from dpgen.cli.catalogue import commands
from dpgen.evaluation.rows import empty_row
from dpgen.plugins import registered
from dpgen.resources import CONF

ROOT = Path(__file__).resolve().parents[1]
README = ROOT / "README.md"
PAGES = [README, *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.S | re.M)

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def read(page):
    return (ROOT / page).read_text(encoding="utf-8")


def run_line(cli, line):
    words = shlex.split(line, comments=True)
    assert words[:3] == ["python", "-m", "dpgen"], line
    ran = cli(*words[3:])
    assert ran.code == 0, (line, ran.out, ran.err)
    return ran.out


def assert_printed(shown, printed):
    """Every word that is shown was printed, in that order. Times and the hashes of runs depend on the machine."""
    time_or_hash = re.compile(r"\d+\.(\d\d|\d{4,})|.*/pictures/.*")  # a score has three decimals
    remaining = iter(printed.split())
    for word in shown.split():
        assert time_or_hash.fullmatch(word) or word in remaining, f"{word} is not in:\n{printed}"


def anchors(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", read(page)), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_page(page, cli):
    namespace = {}
    sys.path.append(str(Path.cwd()))
    for language, code in BLOCK.findall(read(page)):
        if saved := re.match(r"(?:#|//) file: (\S+)\n", code):
            Path(saved[1]).parent.mkdir(parents=True, exist_ok=True)
            Path(saved[1]).write_text(code[saved.end() :], encoding="utf-8")
        elif language == "python":
            exec(code, namespace)
        elif language == "sh":
            for line in filter(None, code.replace("\\\n", " ").splitlines()):
                run_line(cli, line)
        elif language == "console":
            line, shown = code.removeprefix("$ ").split("\n", 1)
            assert_printed(shown, run_line(cli, line))


def test_the_readme_shows_what_the_main_job_prints(cli):
    (_, setup), (_, shown) = BLOCK.findall(read(README))[:2]
    assert_printed(shown, run_line(cli, setup.rpartition(".venv/bin/")[2]))


@each_page
def test_links(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", BLOCK.sub("", read(page))):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), (path, anchor)


def test_every_page_is_in_the_readme():
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in read(README)] == []


def test_every_key_and_choice_is_in_the_manual(cli):
    keys, manual = read("docs/keys.md"), "".join(map(read, PAGES))
    for command in commands():
        shown, helped = yaml.safe_load(cli(command, "--cfg", "job").out), cli(command, "--help").out
        for key in shown.keys() - {"where"}:  # that is where the report's filters go, under their own names
            assert re.search(rf"`{key}[`=]", keys), (command, key)
            assert key in helped or key in ("out", "workers"), (command, key)
    for path in CONF.glob("*/*.yaml"):
        assert path.stem in manual


def test_every_json_key_and_step_is_defined():
    assert [key for key in [*empty_row(), *registered("step")] if f"`{key}`" not in read("docs/scores.md")] == []


def test_the_api_page_lists_exactly_the_public_names():
    tables = re.findall(r"^\| (?:name|class) \|.*\n((?:\|.*\n)+)", read("docs/api.md"), re.M)
    first_cells = re.findall(r"^\|([^|]*)", "".join(tables), re.M)
    listed = re.findall(r"`(\w+)[^`]*`", "".join(first_cells))
    assert sorted(listed) == sorted([*dpgen.__all__, "__version__"])


def test_the_citation_and_the_changelog_have_this_version():
    assert yaml.safe_load(read("CITATION.cff"))["version"] == dpgen.__version__
    assert re.search(r"^## (.*)", read("CHANGELOG.md"), re.M)[1] == dpgen.__version__
