"""Every example in the README and the manual runs, page by page, and prints what the page says."""

import re
import shlex

import pytest
from click.testing import CliRunner
from helpers import ROOT

from combiner.cli.main import cli

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
WITH_EXAMPLES = [page for page in PAGES if re.search("```(console|python)", page.read_text("utf-8"))]
BLOCK = re.compile(r"^ *```(\w+)\n(.*?)^ *```", re.MULTILINE | re.DOTALL)
NUMBER = re.compile(r"(\d+(?:\.\d+)?)")


def squeezed(text):
    return " ".join(text.split())


def agrees_roughly(shown, printed):
    """Whether the text is printed, apart from the last decimal of each number, or one unit of a whole number."""
    pattern = NUMBER.pattern.join(map(re.escape, NUMBER.split(shown)[::2]))
    numbers = NUMBER.findall(shown)
    slack = [10.0 ** (1 - len(number.partition(".")[2])) if "." in number else 1 for number in numbers]
    return any(
        all(abs(float(a) - float(b)) <= most for a, b, most in zip(numbers, found.groups(), slack, strict=True))
        for found in re.finditer(f"(?={pattern})", printed)
    )


def run_console(text):
    for example in re.split(r"^\$ ", text.replace("\\\n", " "), flags=re.MULTILINE)[1:]:
        command, *shown = example.splitlines()
        program, *arguments = shlex.split(command)
        assert program == "combiner", command
        done = CliRunner().invoke(cli, arguments, catch_exceptions=False)
        assert done.exit_code == (2 if any(line.startswith("error:") for line in shown) else 0), (command, done.output)
        # Processors round differently, which can move a toy across the data's statistic, or change a chain's path.
        is_random = "--toys" in arguments or arguments[0] in ("sample", "limit", "coverage")
        printed = squeezed(done.output)
        for piece in (squeezed(piece) for line in shown for piece in line.split("...")):
            assert piece in printed or (is_random and agrees_roughly(piece, printed)), (command, piece, done.output)


def test_only_the_last_digit_of_a_random_number_may_differ():
    assert agrees_roughly("p = 0.324 from 50 toys", "so p = 0.329 from 51 toys")
    assert not agrees_roughly("p = 0.324 from 50 toys", "p = 0.344 from 50 toys")
    assert not agrees_roughly("p = 0.324 from 50 toys", "p = 0.324 from 52 toys")
    assert not agrees_roughly("p = 0.324 from 50 toys", "p = 0.324 from 50 fits")


@pytest.mark.slow
@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch, few_pixels):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "Agg")
    names = {}
    for language, text in BLOCK.findall(page.read_text("utf-8")):
        if named := re.match(r"# ([\w/.-]+\.(yaml|csv))\n", text):
            (tmp_path / named[1]).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / named[1]).write_text(text if named[2] == "yaml" else text[named.end() :], "utf-8")
        elif language == "console":
            run_console(text)
        elif language == "python":
            exec(compile(text, page.name, "exec"), names)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\(([^)#:]+)[#)]", BLOCK.sub("", page.read_text("utf-8"))):
        assert (page.parent / target).exists(), target


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []


def test_every_command_is_in_the_manual_and_every_option_has_its_help():
    manual = "".join(page.read_text("utf-8") for page in PAGES)
    assert [name for name in cli.commands if f"combiner {name}" not in manual] == []
    options = [option for command in cli.commands.values() for option in command.params if option.opts[0][0] == "-"]
    assert [option.opts for option in options if not option.help] == []
    known = {spelling for option in options for spelling in (*option.opts, *option.secondary_opts)} | {"--help"}
    for page in (page for page in PAGES if page.stem not in ("gammacombo", "contributing")):
        assert set(re.findall(r"(?<=`)--[a-z][a-z-]*", page.read_text("utf-8"))) <= known, page.name
