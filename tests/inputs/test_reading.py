import random

import pytest

import combiner
from combiner.inputs.declaration import read_declaration

CLEAN = """\
title: Désintégration γ
parameters:
  γ: {unit: deg}
  réel: {start: 1}
define:
  part(r): >
    r*cos(γ)
    + 0
observables:
  x_é:
    value: 0.5 ± 0.1
    theory: part(réel)
  φ:
    value: 60
    errors: {total: 5}
    unit: deg
    theory: γ
correlations:
  total: |
    x_é 1 0.25
    φ   1
"""
SAME = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "bom": lambda text: "\ufeff" + text,
    "trailing spaces": lambda text: text.replace("\n", "  \n"),
    "blank lines": lambda text: text.replace("\n", "\n\n"),
    "no last newline": str.rstrip,
    "decomposed accents": lambda text: text.replace("é", "e\u0301"),
    "document marks": lambda text: f"---\n{text}...\n",
    "spacing and notes": lambda text: text.replace("r*cos(γ)", "r * cos( γ )") + "notes: more\n# a comment\n",
}


@pytest.mark.parametrize("change", SAME.values(), ids=SAME)
def test_a_file_as_saved_is_the_clean_one(tmp_path, change):
    path = tmp_path / "m.yaml"
    path.write_bytes(CLEAN.encode())
    clean = combiner.load(path).model
    path.write_bytes(change(CLEAN).encode())
    assert combiner.load(path).model.digest == clean.digest
    assert clean.covariance()[0, 1] == 0.125


@pytest.mark.parametrize("old, new", [("0.25", "0.26"), ("cos", "sin"), ("+ 0", "+ 1"), ("60", "61"), (": 5", ": 6")])
def test_the_digest_follows_every_number(write, old, new):
    assert combiner.load(write(CLEAN)).model.digest != combiner.load(write(CLEAN.replace(old, new))).model.digest


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("    value: 60", "\tvalue: 60", ":14: the line is indented with a tab"),
        ("    unit: deg\n", "\xa0\xa0\xa0\xa0unit: deg\n", ":16: .*no-break spaces"),
        ("60", "60,5", ":14: .*decimal comma"),
        ("total: 5", "total: 5,5", ":15: .*decimal comma"),
        ("+ 0", "+ 0,5", "decimal comma"),
        ("value: 60", "Value: 60", ":14: unknown key 'Value'.*Did you mean 'value'"),
        ("observables", "Observables", "Did you mean 'observables'"),
        ("60", ".nan", "not a finite number"),
        ("60", "1e999", "not a finite number"),
        ("total: 5", "total: -5", "negative"),
        ("total: 5", "total: 0", "total error of φ is zero"),
        ("total: 5", "total:5", "no space after its colon"),
        ("    unit: deg\n", "    unit: degrees\n", "Write 'unit: deg'"),
        ("  φ:", "  x_é:", "'x_é' is given twice, on lines 10 and 13"),
        ("title", "format: 2\ntitle", "format 2"),
        ("start: 1", r'latex: "\beta"', "single quotes"),
        ("start: 1", r'latex: "\gamma"', "single quotes"),
        ("start: 1", r'latex: "\rho"', "single quotes"),
        ("start: 1", "range: [2, 1]", "lower end 2"),
        ("60", "!!python/object/apply:os.getcwd []", "tag"),
    ],
)
def test_a_slip_is_named(write, old, new, message):
    with pytest.raises(combiner.InputError, match=message):
        combiner.load(write(CLEAN.replace(old, new)))


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_another_encoding_is_named(tmp_path, encoding):
    (tmp_path / "m.yaml").write_bytes(CLEAN.encode(encoding, "replace"))
    with pytest.raises(combiner.InputError, match="not UTF-8"):
        combiner.load(tmp_path / "m.yaml")


def test_yaml_typing_changes_nothing(write):
    path = write(r"""
        reference: 2110.02350
        parameters: {no: {latex: '\Bz'}, y: , on: }
        observables:
          a: {value: 1e-3, errors: {stat: 1}, theory: no}
          b: {value: 1.0e3, errors: {stat: 1}, theory: y}
          c: {value: -.5, errors: {stat: 1}, theory: on}
          010: {value: 010, errors: {stat: 1}, theory: on}
    """)
    combination = combiner.load(path)
    assert combination.model.values.tolist() == [0.001, 1000, -0.5, 10]
    assert (combination.parameters, combination.observables[-1]) == (("no", "y", "on"), "m:010")
    assert read_declaration(path).reference == "2110.02350"
    assert combination.model.parameters["no"].latex == r"\Bz"


@pytest.mark.parametrize("theory", ["atan2(y, x)", "f(y, 1, 1, x)", "f(-1, DK)"])
def test_a_comma_in_a_flow_mapping(write, theory):
    with pytest.raises(combiner.InputError, match="Quote the expression"):
        combiner.load(write(f"observables:\n  a: {{value: 1, theory: {theory}}}"))


def test_anchors_and_merges(write):
    path = write("""
        parameters: {mu: }
        observables:
          a: &first {value: 1, errors: &errors {stat: 2}, theory: mu}
          b: {<<: *first, value: 3}
          c: {value: 5, errors: *errors, theory: mu}
    """)
    assert [(o.value, o.error) for o in combiner.load(path).model.observables] == [(1, 2), (3, 2), (5, 2)]


@pytest.mark.slow
def test_a_damaged_file_never_gives_a_traceback(write):
    rng, refused = random.Random(5), 0
    values = ["", "[]", "{}", "[[1], {a: 1}]", "{a: [1]}", "x", "-1", "[null]", "*a", "[a, a]", "1 ± 1", "{value: }"]
    keys = ["value", "errors", "sources", "matrix", "uses", "groups", "published", "covariances", "normalised", "a b"]
    for _ in range(400):
        lines = CLEAN.splitlines()
        for place in sorted(rng.sample(range(len(lines)), rng.randint(1, 3)), reverse=True):
            line = lines[place]
            indent = line[: len(line) - len(line.lstrip())]
            changed = rng.choice([line.partition(":")[0], indent + rng.choice(keys)]) + f": {rng.choice(values)}"
            end = place + 1
            while end < len(lines) and lines[end].startswith(indent + " "):
                end += 1
            lines[place:end] = rng.choice([[changed], [changed, *lines[place:end]], []])
        try:
            combiner.load(write("\n".join(lines)))
        except combiner.InputError as error:
            refused += 1
            assert all(problem.cause and problem.remedy for problem in error.problems)
    assert 250 < refused < 400
