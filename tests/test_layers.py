"""Imports run one way, only the command line prints or exits, and no text is ever run."""

import ast
import re

import networkx as nx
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
    "posterior",
    "output",
    "analyses",
    "hepdata",
    "api",
    "cli",
]
MODULES = sorted(path for layer in LAYERS for path in (ROOT / "combiner" / layer).rglob("*.py"))


def nodes_of(path):
    """`output` lies below the analyses and shows their results, whose classes it may import for type checkers only."""
    body = ast.parse(path.read_text("utf-8")).body
    if "output" in path.relative_to(ROOT).parts:
        body = [node for node in body if not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING")]
    return [node for statement in body for node in ast.walk(statement)]


@pytest.fixture(scope="module")
def trees():
    return {path.relative_to(ROOT / "combiner"): nodes_of(path) for path in MODULES}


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


def test_no_modules_import_each_other_in_a_circle(trees):
    modules = {".".join(("combiner", *path.with_suffix("").parts)): nodes for path, nodes in trees.items()}
    graph = nx.DiGraph(
        (module, target)
        for module, nodes in modules.items()
        for name in imported(nodes)
        for target in modules.keys() & {name, name.rpartition(".")[0]}
    )
    assert list(nx.simple_cycles(graph)) == []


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


def test_messages_below_the_command_line_name_arguments_through_option_text(trees):
    for path, nodes in trees.items():
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        texts = [str(node.value) for node in nodes if isinstance(node, ast.Constant) and node not in docstrings]
        if path.parts[0] != "cli":
            assert [text for text in texts if re.search(r"(^|\s)--[a-z]", text)] == [], path
