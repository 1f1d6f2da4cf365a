"""Draws each picture of docs/catalogue.md from the command above it."""

import contextlib
import re
import shlex
import tempfile
from pathlib import Path

from matplotlib.figure import Figure

import dpgen
from dpgen.cli.main import main
from dpgen.reporting.pictures import draw_dataset

DOCS = Path(__file__).resolve().parents[1] / "docs"
page = (DOCS / "catalogue.md").read_text(encoding="utf-8")

with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
    for name, content in re.findall(r"# file: (\S+)\n(.*?)```", page, re.S):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(content, encoding="utf-8")
    for index, (words, picture) in enumerate(re.findall(r"python -m dpgen (.*)\n```\n\n!\[.*\]\((.*)\)", page)):
        assert main([*shlex.split(words), f"out={index}"]) == 0
        figure = Figure(figsize=(5, 4), layout="constrained")
        draw_dataset(figure.subplots(), dpgen.load(next(Path(str(index)).iterdir())))
        (DOCS / picture).parent.mkdir(parents=True, exist_ok=True)
        figure.savefig(DOCS / picture, dpi=72)
