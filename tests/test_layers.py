"""Imports run one way, only the command line prints or exits, and no text is ever run."""

import ast

import pytest
from helpers import ROOT

LAYERS = [
    "declarations",
    "expressions",
    "families",
    "likelihood",
    "model",
    "files",
    "engine",
    "minima",
    "profiles",
    "toys",
    "analyses",
    "output",
    "hepdata",
    "api",
    "cli",
]
MODULES = sorted(path for layer in LAYERS for path in (ROOT / "combiner" / layer).rglob("*.py"))


@pytest.fixture(scope="module")
def trees():
    return {path.relative_to(ROOT / "combiner"): list(ast.walk(ast.parse(path.read_text("utf-8")))) for path in MODULES}


def imported(nodes):
    for node in nodes:
        if isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


def test_each_layer_imports_only_from_those_below(trees):
    upward = [
        (str(path), name)
        for path, nodes in trees.items()
        for name in imported(nodes)
        if name.startswith(tuple(f"combiner.{layer}" for layer in LAYERS[LAYERS.index(path.parts[0]) + 1 :]))
    ]
    assert len(trees) > 50
    assert upward == []


def test_no_layer_is_left_out():
    assert {path.parent.name for path in (ROOT / "combiner").glob("*/__init__.py")} == set(LAYERS)


def test_only_the_file_layer_and_the_api_know_of_files(trees):
    """Everything else sees declarations, and cannot tell whether YAML or Python made them."""
    for path, nodes in trees.items():
        if path.parts[0] not in ("files", "hepdata", "api", "cli"):
            assert not any(name.startswith(("yaml", "combiner.files")) for name in imported(nodes)), path


def test_only_the_command_line_prints_or_exits_and_nothing_evaluates_text(trees):
    for path, nodes in trees.items():
        called = {ast.unparse(node.func) for node in nodes if isinstance(node, ast.Call)}
        assert not {name.removeprefix("sympy.") for name in called} & {
            "eval",
            "exec",
            "sympify",
            "parse_expr",
            "lambdify",
        }, path
        if path.parts[0] != "cli":
            assert not called & {"print", "exit", "sys.exit"}, path
            assert not any(name.startswith(("click", "rich")) for name in imported(nodes)), path
