"""Every example in the README and the manual runs, page by page, and prints what the page says."""

import os
import re
import shlex
import subprocess
import sys

import pytest
from helpers import ROOT

from combiner.cli.main import cli

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^ *```(\w+)\n(.*?)^ *```", re.MULTILINE | re.DOTALL)


def squeezed(text):
    return " ".join(text.split())


def run_console(text, folder):
    path = f"{os.path.dirname(sys.executable)}{os.pathsep}{os.environ['PATH']}"
    for example in re.split(r"^\$ ", text.replace("\\\n", " "), flags=re.MULTILINE)[1:]:
        command, *shown = example.splitlines()
        assert shlex.split(command)[0] == "combiner", command
        done = subprocess.run(
            command, shell=True, cwd=folder, capture_output=True, text=True, env=os.environ | {"PATH": path}
        )
        assert done.returncode == (2 if any(line.startswith("error:") for line in shown) else 0), (command, done.stderr)
        for piece in (piece for line in shown for piece in line.split("...")):
            assert squeezed(piece) in squeezed(done.stdout + done.stderr), (command, done.stdout, done.stderr)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "Agg")
    names = {}
    for language, text in BLOCK.findall(page.read_text("utf-8")):
        if named := re.match(r"# ([\w/.-]+\.(yaml|csv))\n", text):
            (tmp_path / named[1]).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / named[1]).write_text(text if named[2] == "yaml" else text[named.end() :], "utf-8")
        elif language == "console":
            run_console(text, tmp_path)
        elif language == "python":
            exec(compile(text, page.name, "exec"), names)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\(([^)#:]+)[#)]", BLOCK.sub("", page.read_text("utf-8"))):
        assert (page.parent / target).exists(), target


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []


def test_every_command_and_option_is_documented():
    manual = "".join(page.read_text("utf-8") for page in PAGES)
    assert [name for name in cli.commands if f"combiner {name}" not in manual] == []
    options = {option.opts[0]: option.opts for command in cli.commands.values() for option in command.params}
    assert [
        name for name, spellings in options.items() if name[0] == "-" and not any(s in manual for s in spellings)
    ] == []
