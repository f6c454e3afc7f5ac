"""A family means exactly the entries that it stands for."""

import json
import pickle

import numpy as np
import pytest
import yaml
from helpers import ends

import combiner
from combiner.inputs.catalogue import Catalogue
from combiner.inputs.declaration import read_declaration

FAMILIES = """
tables:
  charge: {plus: {q: +1, sign: +}, minus: {q: -1, sign: '-'}}
  data[charge, bin]: |
    charge  bin  N   stat
    plus    -1   80  13
    plus    +1   98  16
    minus   -1   58  12
    minus   +1   19  21
  M: [[0.9, 0.1], [0.2, 0.8]]
  guess: [0.5, -0.5]
parameters:
  c[i] for i in 1..2: {start: 'guess[i]', latex: 'c_[i]'}
define:
  mixed[i](q) for i in 1..2: sum(M[i, j]*c[j]**2 for j in 1..2) + q*i
observables:
  N[i]_[q] for q, i in data:
    value: data.N[q, i]
    errors: {stat: 'data[q, i, stat]'}
    theory: mixed[(i + 3)/2](charge.q[q])*i**2
    latex: 'N_[i]^{charge.sign[q]} [\\mathrm{i}]'
    tags: {charge: q, bin: '[i]'}
needs: ['c[i] for i in 1..2']
"""
BY_HAND = """
parameters:
  c1: {start: 0.5, latex: c_1}
  c2: {start: -0.5, latex: c_2}
define:
  mixed1(q): (0.9*c1**2 + 0.1*c2**2) + q*1
  mixed2(q): (0.2*c1**2 + 0.8*c2**2) + q*2
observables:
  Nm1_plus: {value: 80, errors: {stat: 13}, theory: mixed1(+1)*(-1)**2}
  N1_plus: {value: 98, errors: {stat: 16}, theory: mixed2(+1)*1**2}
  Nm1_minus: {value: 58, errors: {stat: 12}, theory: mixed1(-1)*(-1)**2}
  N1_minus: {value: 19, errors: {stat: 21}, theory: mixed2(-1)*1**2}
"""


def digest(target):
    return combiner.load(target).model.digest


def with_table(table, heading="T", run="1..2", value="T[i]", theory="mu"):
    return (
        f"parameters: {{mu: }}\ntables:\n  {heading}: {table}\nobservables:\n  x[i] for i in {run}:\n"
        f"    value: {value}\n    errors: {{stat: 1}}\n    theory: {theory}\n"
    )


def refusal(path):
    with pytest.raises(combiner.InputError) as caught:
        combiner.load(path)
    return str(caught.value).replace(f"{path.parent}/", "")


def test_a_family_has_the_digest_of_its_members_written_by_hand(write):
    path = write(FAMILIES)
    assert digest(path) == digest(write(BY_HAND, "hand/m.yaml"))
    declaration = read_declaration(path)
    member = declaration.observables["Nm1_minus"]
    assert (member.latex, member.tags) == (r"N_{-1}^{-} [\mathrm{i}]", {"charge": "minus", "bin": "-1"})
    assert declaration.needs == ["c1", "c2"]
    assert not declaration.origin.warnings
    assert combiner.load(path, without=["m:N1_plus"]).observables == ("m:Nm1_plus", "m:Nm1_minus", "m:N1_minus")


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("sum(i*i for i in 1..4)", 30),
        ("2*sum(i - 1 for i in (1, 3..4))**2", 50),
        ("1/product(i + 1 for i in 1..3)", 1 / 24),
        ("sum(i**2 for i in (-2..-1, +3))", 14),
        ("sum(sum(j for j in 1..i-1) for i in 1..3)", 4),
        ("sum(product(2 for j in 1..i-1) for i in 1..3)", 7),
        ("sum(M[i][j]*j for i in 1..2, j in 1..2)", 1 + 4 - 3 + 8),
        ("sum(M[abs(i), j]**2 for i in [-1, -2] for j in 1..2)", 30),
        ("2/V[2] - V[1]**2", 0.5 - 1),
        ("sum(f(1) for f in (exp, sqrt))", np.e + 1),
        ("weighted(V[i] for i in 1..2)", -1 + 40),
        ("sum(weighted(a1=a1, a2=0) for a1 in 1..2)", 3),
        ("sum(V[k] for k in order) + sum(V[order[i]]*i for i in 1..2)", 3 + 2),
    ],
)
def test_sums_and_subscripts_against_their_values(write, typed, expected):
    tables = {"M[": "M: [[1, 2], [-3, 4]]", "V[": "V: [-1, 1 + 3]", "order": "order: [2, 1]"}
    text = f"tables: {{{', '.join(table for word, table in tables.items() if word in typed)}}}\n"
    text += "parameters: {mu: }\ndefine: {'weighted(a[i] for i in 1..2)': 'a[1] + 10*a[2]'}\n"
    text += f"observables: {{x: {{value: 1 ± 1, theory: 'mu + {typed}'}}}}"
    assert combiner.load(write(text)).model.predict(np.zeros((1, 1))).item() == pytest.approx(expected)


@pytest.mark.parametrize(
    ("heading", "text", "value"),
    [
        ("T", "5\n7\n", "T[i]"),
        ("T", "5, 7\n", "T[i]"),
        ("T", "N\n5\n7\n", "T[i]"),
        ("T", "bin,N\n1,5\n2,7\n", "T.N[i]"),
        ("T", "a;5\nb;7\n", "T[letter[i]]"),
        ("T", ",N\nb,7\na,5\n", "T.N[letter[i]]"),
        ("T[bin]", "\ufeff# yields\r\nN;bin;;\r\n7;2.0;;\r\n;;;\r\n5;1.0;;\r\n", "T[i]"),
        ("T[bin]", "Yields in 2 bins\nbin N\n1 5\n2 7\n", "T.N[i]"),
        ("T[bin]", "# bin N\n1.000e+00 5\n2.000e+00 7\n", "T.N[i]"),
        ("T[bin]", ",bin,N\n0,2,7\n1,1,5\n", "T.N[i]"),
        ("T", '"","N"\n"1",5\n"2",7\n', "T.N[i]"),
        ("T", ",0\n0,5\n1,7\n", "T[i]"),
        ("T", ",N\n2,7\n1,5\n", "T.N[i]"),
        ("T", "# N\narray([[5],\n       [7]])\n", "T[i, 1]"),
        ("T", "key,N\na,5\nb,7\n", "T.N[letter[i]]"),
        ("T[bin]", "| bin | N |\n|---|---|\n| +1 | 5 |\n| +2 | 7 |\n", "T.N[i]"),
        ("T[bin]", "bin & N \\\\ \\hline\n$1$ & $5$ \\\\\n$2$ & $7$ \\\\\n", "T[i, 'N']"),
    ],
)
def test_a_table_in_a_file(write, heading, text, value):
    write(text, "t.dat")
    table = "t.dat\n  letter: [a, b]" if "letter" in value else "t.dat"
    model = combiner.load(write(with_table(table, heading, value=value))).model
    assert model.values.tolist() == [5, 7]
    assert not model.notices


def test_rows_of_expressions_below_a_header_are_rows(write):
    table = "|\n    key phase\n    a pi\n    b pi/2\n    c 3"
    model = combiner.load(write(with_table(table, run="T", value=1, theory="mu + T.phase[i]"))).model
    assert model.predict(np.zeros((1, 1))).ravel() == pytest.approx([np.pi, np.pi / 2, 3])


@pytest.mark.parametrize("text", ["cos(0) 0\npi pi\n0 1", "[[cos(0), 0],\n [pi, pi],\n [0, 1]]"])
def test_expressions_in_a_first_row_make_no_header(write, text):
    write(text, "t.txt")
    model = combiner.load(write(with_table("t.txt", run="1..3", value=1, theory="mu + T[i, 1] + T[i, 2]"))).model
    assert model.predict(np.zeros((1, 1))).ravel() == pytest.approx([1, 2 * np.pi, 1])


def test_a_cell_may_hold_a_printed_value(write):
    write("bin,N\n1,5 ± 2\n2,(7 ± 3)e-1\n", "t.csv")
    text = with_table("t.csv", "T[bin]").replace("    errors: {stat: 1}\n", "")
    assert [(o.value, o.error) for o in combiner.load(write(text)).model.observables] == [(5, 2), (0.7, 0.3)]


def test_lists_and_other_mappings_repeat_too(write):
    write(
        """
        parameters: {'p[k, i] for k in (a, b), i in 1..2': {}}
        observables:
          '[k][i] for k in (a, b) for i in 1..2':
            value: 0.5
            errors: {'e[j] for j in 1..i': 0.1}
            theory: p[k, i]
        normalised:
          - for k in (a, b): ['[k][i] for i in 1..2']
        """
    )
    declaration = read_declaration(write("measurements: [m.yaml]\nfix: {'pa_[i] for i in 1..2': '0.[i]'}", "c.yaml"))
    assert declaration.fix == {"pa_1": 0.1, "pa_2": 0.2}
    measurement = read_declaration(declaration.origin.folder / "m.yaml")
    assert measurement.normalised == [["a1", "a2"], ["b1", "b2"]]
    assert list(measurement.observables["b2"].errors) == ["e1", "e2"]


def test_brackets_and_the_words_for_and_sum_keep_their_meaning_in_other_files(write):
    names = ["BR[1,6]", "BR for q2 in 1..6", "R[low] for muons in barrel (", "x[i]"]
    text = "parameters: {for: , in: }\ndefine: {'sum(a, b)': a - b}\nobservables:\n"
    text += "".join(f"  {name}: {{value: 1 ± 1, theory: 'sum( for , in)', latex: 'x[i]'}}\n" for name in names)
    model = combiner.load(write(text)).model
    assert [(o.name, o.latex) for o in model.observables] == [(name, "x[i]") for name in names]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (with_table("[5, 7]", run="1..3"), "m.yaml:6: in x3, the index is out of range: the table T has no row 3"),
        (with_table("[5, 7]", run="0..1"), "m.yaml:6: in x0, the index is out of range"),
        (with_table("[5, 7]", theory="mu[i]"), "m.yaml:8: in x1, the name 'mu1' is not declared"),
        (
            with_table("[5, 7]", theory="mu*T[k]"),
            "m.yaml:8: in x1, the index is out of range: the table T has no row k",
        ),
        (with_table("[5, 7]", theory="mu*T[i/2]"), "m.yaml:8: in x1, 'i/2', here 1/2, is neither an index nor"),
        (with_table("[5, 7]", theory="2[i]*mu"), "m.yaml:8: in x1, '2[i]' gives '21', which is not a name"),
        (with_table("[5, 7]", theory="U.a[i]"), "m.yaml:8: in x1, there is no table 'U'"),
        (with_table("[5, 7]", theory="sum(mu for i in 1..2)"), "m.yaml:8: in x1, 'i' already names an index"),
        (with_table("[5, 7]", theory="sum(mu for j in 2..1)"), "m.yaml:8: in x1, the range 2..1 is empty"),
        (with_table("[5, 7]", theory="sum(mu, j, 1, 2)"), "Write sum(x[i] for i in 1..8)"),
        (with_table("[5, '1,5']", value=1, theory="atan2(T[i])"), "in x2, '1,5' is not a number or an expression"),
        (with_table("[5, x]"), "m.yaml:6: observables.x2.value"),
        (with_table("[5, 7, 9]"), "m.yaml:3: the table T has the wrong shape: it has 3 rows and 1 column, but"),
        (with_table("[[5, 1], [7, 1]]"), "m.yaml:6: in x1, the table T has 2 rows and 2 columns, which does not fit"),
        (with_table("[[5, 1], [7, 1]]", value="T[i, 1]"), "m.yaml:3: the table T has the wrong shape"),
        (with_table("|\n    5 1\n    7"), "m.yaml:5: the table T has the wrong shape: this row has 1"),
        (with_table("{1: [5, 1], 2: [7]}"), "m.yaml:3: the table T has the wrong shape: its rows 1 and 2"),
        (with_table("|\n    bin N\n    2 5\n    1 7", value="T.N[i]"), "To find rows by that column, write 'T[bin]:'"),
        (with_table("|\n    bin N\n    1 5\n    1 7", "T[bin]"), "m.yaml:6: the table T has row 1 twice"),
        (with_table("|\n    Yields\n    Bin N\n    1 5", "T[bin]"), "m.yaml:5: the table T has no column 'bin'"),
        (with_table("[5, 7]", "x", value="x[i]"), "'x' names both a table and a family"),
        (with_table("[5, 7]", run="1..2 for j in 1..2"), "two entries are called x1"),
        (with_table("[5, 7]", run="1, 2"), "Write 'for i in 1..8', 'for q in (plus, minus)'"),
        (with_table("|\n    bin N\n    (1) 5\n    1 7", "T[bin]"), "m.yaml:5: the table T has the label '(1)' among"),
        (with_table("[5, n/a]", value=1, theory="mu*T[i]"), "m.yaml:8: in x2, 'n/a' is not a finite number"),
        (with_table("[]"), "m.yaml:3: the table T has no rows"),
        (with_table(""), "m.yaml:3: the table T has an empty entry"),
        (with_table("none.csv"), "m.yaml:3: there is no file none.csv"),
        ("observables:\n  x[i]:\n    for: {i: 1..2}", "m.yaml:3: unknown key 'for' in observables.x[i]. Put it after"),
        (with_table("[5, 7]") + "needs:\n  - 'mu[i] for i in 1..2'\n  - nu", "m.yaml:11: 'needs' names 'nu'"),
    ],
)
def test_a_mistake_is_reported_with_its_file_line_and_member(write, text, message):
    assert message in refusal(write(text))


def test_a_mistake_in_every_member_is_shown_for_a_few(write):
    lines = refusal(write(with_table("[5, 7]", run="1..20", value=1) + "    zzz: 1\n")).splitlines()
    assert lines == [f"m.yaml:9: unknown key 'zzz' in observables.x{i}. Remove it." for i in (1, 2, 3)]


def nested(template, depth):
    text = "mu"
    for level in range(depth):
        text = template.format(text, level)
    return text


@pytest.mark.slow
@pytest.mark.parametrize(
    ("run", "theory", "message"),
    [
        ("1..1000000000000", "mu", "m.yaml:5: in x[i] for i in 1..1000000000000, the range"),
        ("1..9**9**9", "mu", "is neither an index nor a whole number"),
        ("1..9999 for j in 1..9999 for k in 1..0*j", "mu", "more than 400,000 steps"),
        ("1..2", nested("sum({} for j{} in 1..9999)", 8), "m.yaml:8: in x1, written out, the expression is longer"),
        ("1..2", nested("sum({} for j{} in 1..2)", 40), "m.yaml:8: in x1, there are more than 10 indices"),
        ("1..2", nested("T[{}]", 500), "m.yaml:8: in x1, the expression is nested more than 50"),
        ("1..9999", "mu + sum(j for j in 1..9999)", "m.yaml:8: in x10, writing out"),
    ],
)
def test_a_file_that_would_expand_without_end_is_refused(write, run, theory, message):
    assert message in refusal(write(with_table("[5, 7]", run=run, value=1, theory=theory)))


def test_a_family_has_the_limits_of_plain_entries(write):
    assert "m.yaml:2: in p[i, j] for i in 1..100, j in 1..100, with the member p51_1, 'parameters' has more" in refusal(
        write("parameters:\n  p[i, j] for i in 1..100, j in 1..100:\nobservables: {x: {value: 1 ± 1, theory: p1_1}}")
    )
    long_key = with_table("[5, 7]", run="1..9999", value=1) + f"    tags:\n      ? {'k' * 1_000_000}\n      : 1"
    assert "in x4, writing out the file's families" in refusal(write(long_key))
    write("1 " * 100_001, "t.csv")
    assert "m.yaml:3: the file's tables have more than 100,000 cells" in refusal(write(with_table("t.csv")))


def test_what_has_no_effect_is_pointed_out(write):
    table = "|\n    bin N syst\n    1 5 1\n    2 7 1\n    3 9 1\n  U: [1]"
    result = combiner.check(write(with_table(table, "T[bin]", value="T.N[i]") + "    latex: x_i\n"))
    assert len(result.warnings) == 1
    assert [text.rpartition("m.yaml:")[2] for text in (*result.warnings, *result.remarks)] == [
        "14: all members of x[i] have the label 'x_i'. Put each index in square brackets: 'c_[i]'.",
        "3: no entry uses row 3 or column syst of the table T.",
        "8: the table U is never used.",
    ]


def test_an_index_outside_square_brackets_draws_a_warning(write):
    result = combiner.check(write("parameters: {a: }\nobservables:\n  x_{i} for i in 1..2: {value: 1 ± 1, theory: a}"))
    assert [warning.code for warning in result.warnings] == ["not-a-family"]


def test_a_derived_quantity_may_index_and_sum(write):
    text = with_table("[5, 7]", theory="mu[i]").replace("{mu: }", "{mu1: , mu2: }")
    combination, total = combiner.load(write(text)), "sum(mu[i] for i in 1..2)"
    derived = combination.fit(derive=[total]).derived[total]
    assert (derived.value, derived.error) == pytest.approx((12, 2**0.5))
    assert ends(combination.scan(total).intervals) == pytest.approx([12 - 2**0.5, 12 + 2**0.5], abs=1e-3)
    assert ends(combination.scan("mu[2]").intervals) == pytest.approx([6, 8], abs=1e-3)


def test_python_takes_the_same_keys_and_saves_them_as_they_are(write, tmp_path):
    keys = yaml.load(FAMILIES, yaml.BaseLoader)
    keys["tables"] |= {"M": np.array([[0.9, 0.1], [0.2, 0.8]]), "guess": np.array([0.5, -0.5])}
    measurement = combiner.Measurement("m", **keys)
    measurement.save(tmp_path / "saved.yaml")
    assert "for q, i in data" in (tmp_path / "saved.yaml").read_text("utf-8")
    copies = measurement, pickle.loads(pickle.dumps(measurement)), tmp_path / "saved.yaml"
    assert {digest(copy) for copy in copies} == {digest(write(BY_HAND))}


def test_a_data_frame_keeps_its_index():
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame({"bin": [2, -1], "N": [7.5, 5]})
    observables = {"x[i] for i in T": {"value": "T.N[i] ± 1", "theory": "mu"}}
    for table in (frame, frame.set_index("bin")):
        made = combiner.Measurement("m", tables={"T[bin]": table}, parameters={"mu": {}}, observables=observables)
        assert {o.name: o.value for o in combiner.load(made).model.observables} == {"x2": 7.5, "xm1": 5}


def test_the_json_schema_accepts_families():
    import jsonschema

    validator = jsonschema.Draft202012Validator(json.loads(json.dumps(combiner.json_schema())))
    validator.validate(yaml.safe_load(FAMILIES + "normalised: [{'for q in charge': ['N[i]_[q] for i in (-1, 1)']}]"))
    assert not validator.is_valid(yaml.safe_load(FAMILIES.replace("latex", "label")))


def test_belles_yields_come_from_one_theory_line():
    declaration = Catalogue().find("belle/b_dk_kspipipi0_2019_yields")
    assert len(declaration.observables) == 18
    assert len({declaration.at("observables", name, "theory").line for name in declaration.observables}) == 1
