"""Imports run one way, those in functions and for type checkers too, and no text is ever run."""

import ast
import re

import networkx as nx
import pytest
from helpers import ROOT

LAYERS = [
    *("inputs", "expressions", "likelihood", "model", "engine", "minima", "profiles", "toys", "posterior"),
    *("render", "analyses", "exchange", "api", "cli"),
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


@pytest.mark.slow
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


def test_only_inputs_and_exchange_read_yaml_and_only_render_imports_matplotlib(trees):
    for path, nodes in trees.items():
        libraries = {name.partition(".")[0] for name in imported(nodes)}
        assert "yaml" not in libraries or path.parts[0] in ("inputs", "exchange"), path
        assert "matplotlib" not in libraries or path.parts[0] == "render", path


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
