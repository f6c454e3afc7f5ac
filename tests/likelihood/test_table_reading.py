"""Tables as people and programs write them give the points that they hold, or a refusal that names the cause."""

import shutil
from pathlib import Path

import numpy as np
import pandas
import pytest
import uproot
from helpers import ends

import combiner
from combiner.inputs.declaration import read_declaration
from combiner.likelihood.table_reading import read_points, source_key

CURVE = [[0.5, 4], [1, 1.5], [1.5, 0], [2, 2.25]]
MAP = [[a, b, 10 * a + b] for a in (0.5, 1, 1.5) for b in (2, 4, 6.5)]
FRAME = pandas.DataFrame(MAP, columns=["a", "b", "z"]).pivot(index="a", columns="b", values="z")
# The parabola 1.23 ± 0.30, with the best fit first as Combine writes it.
R = np.append(1.23, np.linspace(0, 4, 41))
CHI2 = ((R - 1.23) / 0.3) ** 2


def lines(template, points=CURVE):
    return "\n".join(template.format(*point, i=index) for index, point in enumerate(points))


@pytest.fixture
def file(write, tmp_path):
    shutil.copy(Path(__file__).parents[1] / "data/root/objects.root", tmp_path)

    def file(text=None, theory="a", holds="chi2", more="", name="t.dat"):
        if text is not None:
            (tmp_path / name).write_text(text, "utf-8")
        entry = f"{{table: '{name}', holds: {holds}, theory: {theory}{more and ', '}{more}}}"
        return write(f"parameters: {{a: , b: }}\nobservables:\n  t: {entry}\n")

    return file


def points(path):
    return read_points(read_declaration(path), "t")


def rows(path):
    found = points(path)
    return sorted(np.column_stack([found.coordinates, found.values]).tolist())


def interval(path):
    return ends(combiner.load(path).scan("a").intervals)


@pytest.mark.parametrize(
    ("text", "more"),
    [
        (lines("{0} {1}"), ""),
        (lines("  {0:.3e}\t\t{1:.3E}\t") + "\n\n", ""),
        (lines("{0:.3e} {1:.3e}").replace("e", "D"), ""),
        (lines("{0} {1}  # converged"), ""),
        (lines('"{0}";"{1}"').replace(".", ","), ""),
        (lines(",{0},{1},,"), ""),
        ("# Profile likelihood\n" + lines("{0} {1}"), ""),
        ("# chi2 scan\n" + lines("{0} {1}"), ""),
        ("Table 3\nScan of a, from 2024\nmass value\n" + lines("{0} {1}"), ""),
        ("a -2 ln L\n" + lines("{0} {1}"), ""),
        ("a [GeV]  Δχ²\n" + lines("{0} {1}"), ""),
        ("a,chi2\nGeV,-\n" + lines("{0},{1}"), ""),
        ("```csv\na,chi2\n-,-\n" + lines("{0},{1}") + "\n```", ""),
        ("# Run 2 chi2, from NLL\n" + lines("{0} {1}\n# next"), ""),
        ("a [mrad],chi2\n" + lines("{0},{1}"), "unit: mrad"),
        ("chi2,a\n" + lines("{1},{0}"), ""),
        ("# step, a, status, 2*deltaNLL\n" + lines("{i} {0} 0 {1}"), ""),
        ("status,a,p_value,delta_chi2\n" + lines("ok,{0},0.5,{1}"), ""),
        (",mass,chi2\n" + lines("{i},{0},{1}"), ""),
        (",0,1\n" + lines("{i},{0},{1}"), ""),
        ('"a" "chi2"\n' + lines('"{i}" {0} {1}'), ""),
        ("*****\n* Row * a * 2*deltaNL *\n*****\n" + lines("* {i} * {0} * {1} *") + "\n*****", ""),
        ("$a$ & $-2\\Delta\\ln\\mathcal{L}$ \\\\ \\hline\n" + lines("${0}$ & {1} \\\\"), ""),
        (repr(np.array(CURVE)), ""),
        ("m,expected,observed\n" + lines("{0},7,{1}"), "columns: [m, observed]"),
        (lines("{1} 7 {0}"), "columns: [3, 1]"),
        (lines("{0} {1}"), "columns: [r, chi2]"),
    ],
)
def test_a_curve(file, text, more):
    assert rows(file(text, more=more)) == CURVE


def matrix(corner, transposed=False):
    return (FRAME.T if transposed else FRAME).to_csv(index_label=corner)


@pytest.mark.parametrize(
    ("text", "more"),
    [
        (lines("{0} {1} {2}", MAP), ""),
        ("x,y,z\n" + lines("{0},{1},{2}", MAP), ""),
        ("b,a,delta_chi2\n" + lines("{1},{0},{2}", MAP), ""),
        ("# b a chi2\n" + lines("{1} {0} {2}", MAP), ""),
        ("# columns: B [rad], A, Delta chi2\n" + lines("{1} {0} {2}", MAP), ""),
        ("a,phase,chi2,p_value\n" + lines("{0},{1},{2},1", MAP), ""),
        ("b,phase,chi2\n" + lines("{1},{0},{2}", MAP), ""),
        (",b,a,chi2\n" + lines("{i},{1},{0},{2}", MAP), ""),
        (",0,1,2\n" + lines("{i},{0},{1},{2}", MAP), ""),
        (lines("{1} {0} 0 {2}", MAP), "columns: [2, 1, 4]"),
        (matrix(""), ""),
        (matrix("0"), ""),
        (matrix("").replace(",", " "), ""),
        (matrix("chi2"), ""),
        (matrix("a\\b"), ""),
        (matrix("b\\a", True), ""),
        (matrix("b / a", True), ""),
        (matrix("", True), "columns: [2, 1, 3]"),
        (matrix(None, True), ""),
        (FRAME.T.to_string(), ""),
    ],
)
def test_a_map(file, text, more):
    assert rows(file(text, "[a, b]", more=more)) == MAP


def test_plain_numbers_keep_their_lines(file):
    assert points(file("a chi2\n\n0 4\n# next\n1 1\n\n2 0\n")).lines.tolist() == [3, 5, 7]


def test_cells_without_a_number_are_kept_with_their_lines(file):
    found = points(file("# made up\nbeta_deg,chi2\n0,nan\n1,\n\n2,NA\n3,#DIV/0!\n4,inf\n5,-Infinity\n6,1"))
    assert found.values == pytest.approx([np.nan] * 4 + [np.inf, -np.inf, 1], nan_ok=True)
    assert (found.lines.tolist(), found.units) == ([3, 4, 6, 7, 8, 9, 10], ("deg",))


@pytest.mark.parametrize(
    ("text", "keys", "message"),
    [
        ("a,p_value\n" + lines("{0},{1}"), {}, "t.dat:1: .*headed 'p_value', but t has 'holds: chi2'"),
        ("a,2*deltaNLL\n" + lines("{0},{1}"), {"holds": "nll"}, "Write 'holds: chi2' at .*m.yaml:3"),
        ("# r deltaNLL\n" + lines("{0} {1}"), {}, "Write 'holds: nll'"),
        ("a,1 - CL\n" + lines("{0},{1}"), {"holds": "likelihood"}, "Write 'holds: p_value'"),
        ("a,deltaNLL,x\n" + lines("{0},{1},0"), {"more": "columns: [1, 2]"}, "Write 'holds: nll'"),
        ("# The scan, as -2 ln L\n" + lines("{0} {1}"), {"holds": "nll"}, "t.dat:1: .*speaks of chi2"),
        ("# a grid in a and b\n" + lines("{0} {1} {2}", MAP), {"theory": "[b, a]"}, "has a before b"),
        ("x,y,z\n" + lines("{0},{1},{2}", MAP), {"theory": "[y, b]"}, "which is y and which b"),
        ("b,a,chi2\n" + lines("{0},{1},{2}", MAP), {"theory": "[2*a, b/3]"}, "not clear which is 2"),
        ("b,a,z\n" + lines("{0},{1},{2}", MAP), {"theory": "[a, b]", "more": "columns: [b, a, z]"}, "order of the"),
        ("# 2*deltaNLL of run 2\na,q\n" + lines("{0},{1}"), {"holds": "nll"}, "t.dat:1: .*speaks of chi2"),
        ("chi2,r\n" + lines("{1},{0}"), {"more": "columns: [chi2, r]"}, "takes 'chi2' for an axis"),
        ("a,b,chi2\n" + lines("{0},{1}"), {}, "3 names, but the rows have 2"),
        ("a,chi2\n,0\n" + lines("{0},{1}"), {}, "t.dat:2: a point of the table has no finite place"),
        ("a [mrad],chi2\n" + lines("{0},{1}"), {}, "an axis of the table is in mrad"),
        ("b,chi2\n" + lines("{0},{1}"), {}, "whether its b is the theory a"),
        ("x,a\n" + lines("{0},{1}"), {}, "which is the axis"),
        ("step,chi2,mass\n" + lines("{i},{1},{0}"), {}, "which is the axis"),
        ("a,chi2_exp,chi2_obs\n" + lines("{0},{1},{1}"), {}, "which is the value. Add 'columns"),
        ("a,b,chi2\n" + lines("{0},{1},{2}", MAP), {}, "for 3 values of 'b'.*as a map"),
        ("a,chi2,kind\n" + lines("{0},{1},seen\n{0},9,expected"), {}, "2 values of 'kind'"),
        ("a,chi2\n" + lines("{0},{1}") + "\n\na,chi2\n" + lines("{0},9"), {}, "t.dat:7: .*one table in a file"),
        ("a [BLIND],delta_chi2\n" + lines("{0},{1}"), {}, "hidden offset"),
        ("0,1\n" + lines("{0:.2f},{1:.2f}"), {}, "t.dat:1: .*numbers the columns"),
        (lines("{0} {1} {2}", MAP), {}, "3 columns.*A map needs"),
        (lines("{0} {1}"), {"theory": "[a, b]"}, "2 columns, but t needs 3"),
        (lines("{0} {1} {2} 0", MAP), {"theory": "[a, b]"}, "do not look like two axes"),
        (lines("{i} {0} {1} {2}", MAP), {"theory": "[a, b]"}, "do not look like two axes"),
        (FRAME.to_csv(header=False), {"theory": "[a, b]"}, "do not look like two axes"),
        ("# column 1: b\n# column 2: a\n" + lines("{1} {0} {2}", MAP), {"theory": "[a, b]"}, "has b before a"),
        (pandas.DataFrame(np.eye(5)).to_csv(), {"theory": "[a, b]"}, "do not look like two axes"),
        ("a,chi2\n" + lines("{0},{1}"), {"more": "columns: [a, chi]"}, "no column 'chi'. Did you mean 'chi2'"),
        (lines("{0},{1}"), {"more": "columns: [1, 1]"}, "one column twice"),
        (lines("{0},{1}"), {"more": "columns: [1]"}, "'columns' has 1 entries, where 2"),
        (lines("{0},{1}") + "\n...,...\n9,9", {}, "t.dat:5: in the table, '...' is not"),
        ("a,chi2\nO.2,9\n" + lines("{0},{1}"), {}, "t.dat:2: in the table, 'O.2' is not"),
        ("a,chi2\n0.2\n" + lines("{0},{1}"), {}, "t.dat:2: this row of the table has 1 cell"),
        ("1;1,234\n2;2,345\n3;7\n4;9", {}, "decimal comma"),
        ("a,chi2\n", {}, "no rows of numbers"),
        ("PK", {"name": "t.xlsx"}, "not a text file"),
        ("text", {"name": "t.npy"}, "not an array"),
        ("text", {"name": "t.root"}, "cannot be read as a ROOT file"),
        (None, {"name": "objects.root"}, "Write objects.root:NAME. It holds symmetric, "),
        (None, {"name": "objects.root:curve"}, "Did you mean 'scans/curve'"),
        (None, {"name": "objects.root:map;2"}, "no cycle 2 of 'map'"),
        (None, {"name": "objects.root:poly"}, "is a TH2Poly"),
        (None, {"name": "objects.root:square"}, "is a TMatrixT<double>. Name a TH1"),
        (None, {"name": "objects.root:map"}, "has two axes, but t has one theory"),
        (None, {"name": "objects.root:scans/curve", "holds": "nll"}, "Write 'holds: chi2'"),
        (None, {"name": "objects.root:titled", "theory": "[b, a]", "holds": "nll"}, "Write 'holds: chi2'"),
        (None, {"name": "objects.root:titled", "theory": "[a, 2*b]"}, "which is a and which 2"),
    ],
)
def test_a_table_that_contradicts_its_entry_or_leaves_it_open_is_refused(file, text, keys, message):
    with pytest.raises(combiner.InputError, match=message):
        points(file(text, **keys))


def test_a_table_past_the_limit_is_refused(file):
    for text in ("1 2\n" * 400_001, "\n" * 2_000_000, "1 " * 600_000):
        with pytest.raises(combiner.InputError, match="more than"):
            points(file(text))


def test_graphs_and_histograms_that_root_wrote(file):
    assert interval(file(name="objects.root:scans/curve;1")) == pytest.approx([1, 3], abs=1e-3)
    assert rows(file(name="objects.root:map", theory="[a, b]")) == [[i // 2, i % 2, 10 * i] for i in range(6)]
    found = points(file(name="objects.root:titled", theory="[phi, b]"))
    assert (found.coordinates[3].tolist(), found.values[3], found.units) == ([0.75, 1.5], 30, ("rad", None))
    assert [own.tolist() for own in found.edges] == [[0, 0.5, 1], [0, 1, 2, 3]]


def test_cycles_folders_and_gammacombos_names(file, tmp_path):
    with uproot.recreate(tmp_path / "t.root") as root:
        for height in (0.25, 0.5):
            root["plots/hCL"] = np.array([height, 1]), np.array([0.0, 1, 2])
    for name, height in (("hCL", 0.5), ("hCL;1", 0.25)):
        assert rows(file(name=f"t.root:plots/{name}", holds="p_value")) == [[0.5, height], [1.5, 1]]
    with pytest.raises(combiner.InputError, match="Write 'holds: p_value'"):
        points(file(name="t.root:plots/hCL", holds="likelihood"))


def tree(path, **branches):
    branches = {"mh": 0 * R + 125, "quantileExpected": np.exp(-CHI2), **branches, "deltaNLL": CHI2 / 2}
    with uproot.recreate(path / "t.root") as root:
        root.mktree("limit", dict.fromkeys(branches, "f4")).extend(branches)


@pytest.mark.parametrize(
    ("branches", "more"),
    [({"a": R, "theta": R**2}, ""), ({"r": R}, ""), ({"s": R**2, "r": R}, "columns: [r, deltaNLL]")],
)
def test_combines_tree(file, tmp_path, branches, more):
    tree(tmp_path, **branches)
    found = points(file(name="t.root:limit", holds="nll", more=more))
    assert (found.coordinates[:, 0], found.values) == (pytest.approx(R), pytest.approx(CHI2 / 2))


def test_a_scan_of_a_tree_gives_its_parabola(file, tmp_path):
    with uproot.recreate(tmp_path / "t.root") as root:
        root["limit"] = {"deltaNLL": CHI2[1:] / 2, "r": R[1:]}
    assert interval(file(name="t.root:limit", holds="nll")) == pytest.approx([0.93, 1.53], abs=1e-3)


def test_a_tree_says_what_it_holds_but_not_the_order_of_its_axes(file, tmp_path):
    tree(tmp_path, muV=R, muF=R**2)
    with pytest.raises(combiner.InputError, match="Write 'holds: nll'"):
        points(file(name="t.root:limit", theory="[muF, muV]"))
    with pytest.raises(combiner.InputError, match="which is a and which b"):
        points(file(name="t.root:limit", holds="nll", theory="[a, b]"))
    assert points(file(name="t.root:limit", holds="nll", theory="[muF, muV]")).coordinates[:, 1] == pytest.approx(R)


@pytest.mark.parametrize("name", ["curve.dat", "scan_1.5", "curve"])
def test_a_file_has_any_ending_and_is_found_again_after_saving(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    np.savetxt(name, np.column_stack([R, CHI2])[1:])
    made = combiner.Measurement(
        "m", parameters={"a": {}}, observables={"t": {"table": name, "holds": "chi2", "theory": "a"}}
    )
    (tmp_path / "elsewhere").mkdir()
    made.save("elsewhere/m.yaml")
    assert interval(tmp_path / "elsewhere/m.yaml") == pytest.approx([0.93, 1.53], abs=1e-3)


def test_the_header_decides_which_axis_is_which(file):
    a, b = np.meshgrid(np.linspace(-0.2, 0.8, 11), np.linspace(0.4, 1, 13))
    grid = np.column_stack([b.ravel(), a.ravel(), (((a - 0.3) / 0.1) ** 2 + ((b - 0.7) / 0.05) ** 2).ravel()])
    text = "b,a,delta_chi2\n" + lines("{0},{1},{2}", grid)
    assert interval(file(text, "[a, b]")) == pytest.approx([0.2, 0.4], abs=1e-3)


def test_a_data_frame_or_an_array_is_a_table():
    frame = pandas.DataFrame(MAP, columns=["a", "b", "chi2"])
    for table in (np.array(MAP), frame[["b", "chi2", "a"]], frame.pivot(index="b", columns="a", values="chi2")):
        entry = {"table": table, "holds": "chi2", "theory": ["a", "b"]}
        found = read_points(combiner.Measurement("m", observables={"t": entry})._declaration, "t")
        assert sorted(np.column_stack([found.coordinates, found.values]).tolist()) == MAP


def test_equal_keys_mean_equal_points(file):
    text = "a,b,chi2\n" + lines("{0},{1},{2}", MAP)
    files = [(text, "[a, b]"), (text, "[2*a, 3*b]"), (text, "[b, a]"), (text + "1", "[a, b]")]
    keys = [source_key(read_declaration(file(*own)), "t") for own in files]
    assert [keys.index(key) for key in keys] == [0, 0, 2, 3]


def test_no_output_replaces_a_table(file, tmp_path):
    (tmp_path / "link.json").hardlink_to(tmp_path / "objects.root")
    np.save(tmp_path / "t.npy", np.column_stack([R, CHI2])[1:])
    for name, output in (("objects.root:scans/curve", "link.json"), ("t.npy", "t.npy")):
        with pytest.raises(combiner.InputError, match="is an input file"):
            combiner.load(file(name=name)).fit().save(tmp_path / output)
