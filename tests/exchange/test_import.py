import os

import numpy as np
import pytest
import yaml

import combiner
from combiner.exchange.hepdata.convert import import_hepdata

EDGES = [{"low": 0, "high": 1}, {"low": 1, "high": 3}, {"low": 3, "high": 4}]
VALUES = [
    {"value": 2, "errors": [{"label": "(Stat.)", "symerror": 0.2}, {"label": "sys,lumi", "symerror": "5%"}]},
    {"value": "8.0", "errors": [{"label": "(Stat.)", "asymerror": {"plus": -0.3, "minus": 0.5}}]},
    {"value": 6, "errors": [{"label": "(Stat.)", "symerror": "0.6"}]},
]
RHO = np.array([[1, 0.1, 0.2], [0.1, 1, 0.3], [0.2, 0.3, 1]])
STAT = RHO * np.outer([0.2, 0.4, 0.6], [0.2, 0.4, 0.6])


def table(name, axes, *columns):
    return {
        "name": name,
        "independent_variables": [{"header": {"name": "q"}, "values": axis} for axis in axes],
        "dependent_variables": [{"header": {"name": "rate"}, "values": column} for column in columns],
    }


def matrix_table(matrix, labels=({"value": 1}, {"value": 2}, {"value": 3})):
    """One triangle, with its cells in no order."""
    cells = [(2, 1), (0, 0), (2, 2), (0, 1), (1, 1), (0, 2)]
    axes = [[dict(labels[cell[side]]) for cell in cells] for side in (0, 1)]
    return table("Matrix", axes, [{"value": float(matrix[cell])} for cell in cells])


@pytest.fixture
def imported(tmp_path):
    def imported(*tables, values=VALUES, **options):
        record = tmp_path / "record.yaml"
        record.write_text(yaml.safe_dump_all([{"comment": "made up"}, table("Table 1", [EDGES], values), *tables]))
        written = import_hepdata(record, options.pop("name", "Table 1"), tmp_path / "m.yaml", **options)
        return combiner.load(written), repr(written)

    return imported


def test_each_bin_measures_a_parameter_of_its_own(imported):
    combination, warnings = imported()
    errors = [observable.errors for observable in combination.model.observables]
    assert errors == [{"stat": (0.2, 0.2), "sys_lumi": (0.1, 0.1)}, {"stat": (0.5, 0.3)}, {"stat": (0.6, 0.6)}]
    assert [estimate.value for estimate in combination.fit().parameters.values()] == pytest.approx([2, 8, 6])
    assert "Warning" not in warnings


@pytest.mark.parametrize(
    "labels", [EDGES, *([{"value": x} for x in xs] for xs in ([1, 2, 3], [0, 1, 2], [0.5, 2, 3.5]))]
)
def test_a_matrix_by_edges_numbers_or_centres(imported, labels):
    model = imported(matrix_table(100 * RHO, labels), correlation="Matrix", source="stat", percent=True)[0].model
    assert model.covariance("stat") == pytest.approx(STAT)


def test_a_covariance_of_all_errors_together(imported):
    total = STAT + np.diag([0.01, 0, 0])
    assert imported(matrix_table(total), covariance="Matrix", source="total")[0].model.covariance() == pytest.approx(
        total
    )


def test_a_missing_bin_cuts_the_matrix(imported):
    values = [VALUES[0], {"value": "-"}, VALUES[2]]
    combination, warnings = imported(matrix_table(STAT), values=values, covariance="Matrix", source="stat")
    assert combination.model.covariance("stat") == pytest.approx(STAT[::2, ::2])
    assert "table_1_bin_2" in warnings


def test_a_column_of_bin_numbers_orders_the_matrix(imported):
    numbered = table("Numbered", [EDGES[::-1]], VALUES[::-1], [{"value": number} for number in (3, 2, 1)])
    numbered["dependent_variables"][1]["header"]["name"] = "bin"
    model = imported(numbered, matrix_table(RHO), name="Numbered", correlation="Matrix", source="stat")[0].model
    assert model.covariance("stat") == pytest.approx(STAT)


def test_one_sided_errors(imported):
    sides = [{"plus": 0.4, "minus": ""}, {"plus": -0.1, "minus": -0.3}, {"plus": "10%", "minus": "-5%"}]
    combination, warnings = imported(values=[{"value": -2, "errors": [{"asymerror": side}]} for side in sides])
    assert [observable.sides for observable in combination.model.observables] == [(0.4, 0), (0, 0.3), (0.1, 0.2)]
    assert "go the same way" in warnings


def test_one_theory_for_all_bins(imported):
    combination, _ = imported(theory="integral(a + slope*t, t, low, high) + 0*x")
    assert combination.parameters == ("a", "slope")
    assert combination.model.predict(np.array([1.0, 2.0])) == pytest.approx([2, 10, 8])


def test_a_theory_from_a_parameterisation(imported, write):
    path = write("parameters: {rate: {start: 4}}\ndefine: {'flat(a, b)': rate*(b - a)}", "theory/p.yaml")
    combination, warnings = imported(theory="flat(low, high)", uses=str(path))
    assert combination.model.predict(np.array([3.0])).tolist() == [3, 6, 3]
    assert "new parameters" not in warnings


@pytest.mark.parametrize(
    ("tables", "options", "message"),
    [
        ([], {"name": "Tabel 1"}, "Did you mean 'Table 1'"),
        ([table("Two", [EDGES], VALUES, VALUES)], {"name": "Two"}, "'Two:1' for rate and 'Two:2'"),
        ([matrix_table(RHO)], {"correlation": "Matrix"}, "errors stat and sys_lumi.*'source'"),
        ([matrix_table(100 * RHO)], {"correlation": "Matrix", "source": "stat"}, "Add percent=True"),
        ([matrix_table(RHO)], {"covariance": "Matrix", "source": "stat"}, "not a 'correlation'"),
        ([matrix_table(RHO)], {"correlation": "Matrix", "source": "sys"}, "no error 'sys'"),
        ([matrix_table(RHO, [{"value": x} for x in (5, 6, 7)])], {"correlation": "Matrix", "source": "stat"}, "match"),
        ([], {"correlation": "Table 1", "source": "stat"}, "is not a matrix"),
        ([], {"values": [{"value": 1}] * 3}, "no value of Table 1 has an error.*holds="),
        ([], {"values": [{"value": "<3"}] * 3}, "'<3' is not a number"),
        ([], {"values": [{"value": 1, "errors": "none"}] * 3}, "not in HEPData's format"),
        ([], {"values": VALUES[:2]}, "differ in length"),
        ([], {"theory": "f(low)"}, "'f' is not defined"),
        ([], {"theory": "low +"}, "the expression has"),
    ],
)
def test_what_cannot_be_imported_writes_nothing(imported, tmp_path, tables, options, message):
    with pytest.raises(combiner.InputError, match=message):
        imported(*tables, **options)
    assert [path.name for path in tmp_path.iterdir()] == ["record.yaml"]


def test_the_command_on_a_folder(tmp_path, run):
    (tmp_path / "record").mkdir()
    (tmp_path / "record/one.yaml").write_text(yaml.safe_dump(table("", [EDGES], VALUES)))
    entries = [{"name": name, "data_file": file} for name, file in (("A", "one.yaml"), ("B", "one.yaml"), ("C", "no"))]
    (tmp_path / "record/submission.yaml").write_text(yaml.safe_dump_all(entries))
    command = ["import-hepdata", "record", "--table", "A", "B", "-o", "m.yaml"]
    assert "6 observables" in run(*command).stdout
    assert "exists already" in run(*command, status=2).stderr


@pytest.mark.parametrize("output", ["record/submission.yaml", "record/one.yaml", "record/other.yaml", "theory.yaml"])
def test_force_replaces_an_earlier_import_but_no_input(tmp_path, run, write, output):
    write("name: A\ndata_file: one.yaml\n---\nname: B\ndata_file: other.yaml", "record/submission.yaml")
    for file in ("one", "other"):
        write(yaml.safe_dump(table("", [EDGES], VALUES)), f"record/{file}.yaml")
    write("parameters: {rate: {}}", "theory.yaml")
    command = ["import-hepdata", "record", "--table", "A", "--uses", "theory.yaml", "--theory", "rate", "--force", "-o"]
    run(*command, "m.yaml")
    run("fit", "m.yaml")
    run(*command, "m.yaml")
    before = (tmp_path / output).read_text()
    assert "is an input of this import" in run(*command, output, status=2).stderr
    assert (tmp_path / output).read_text() == before


def test_no_file_is_replaced_or_removed_while_it_is_open(imported, monkeypatch, tmp_path):
    """Windows refuses that."""
    if not os.path.isdir("/proc/self/fd"):
        pytest.skip("open files cannot be listed here")

    def only_if_closed(action):
        def act(*paths, **keywords):
            held = {os.path.realpath(f"/proc/self/fd/{number}") for number in os.listdir("/proc/self/fd")}
            assert held.isdisjoint(map(os.path.realpath, paths))
            action(*paths, **keywords)

        return act

    for name in ("replace", "unlink"):
        monkeypatch.setattr(os, name, only_if_closed(getattr(os, name)))
    assert imported()[0].model.values.tolist() == [2, 8, 6]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["m.yaml", "record.yaml"]


def test_four_tables_of_unlabelled_errors_share_one_numbered_matrix(imported):
    """Its diagonal is not quite 1. A table that looks like a matrix is named if it is not used."""
    errors, numbers = np.arange(1, 13) / 10, [{"value": number} for number in range(1, 13)]
    rho = 0.9999999 * 0.5 ** np.abs(np.subtract.outer(range(12), range(12)))
    rows = [{"value": 5 + n, "errors": [{"symerror": float(error)}]} for n, error in enumerate(errors)]
    tables = [table(f"Part {n}", [EDGES], rows[3 * n : 3 * n + 3]) for n in range(4)]
    axes = [[dict(numbers[cell[side]]) for cell in np.ndindex(12, 12)] for side in (0, 1)]
    tables.append(
        table("Last", axes, [{"value": x} for x in rho.ravel().tolist()]) | {"description": "The correlation matrix"}
    )
    names = [f"Part {n}" for n in range(4)]
    assert "such as 'Last'" in imported(*tables, name=names)[1]
    combination, said = imported(*tables, name=names, correlation="Last", force=True)
    assert combination.model.values.tolist() == list(range(5, 17)) and "Warning" not in said
    assert combination.model.covariance() == pytest.approx(rho * np.outer(errors, errors), rel=1e-6)


def test_percentages_without_their_sign_and_a_triangle_in_percent(imported):
    sides = {"label": "sys", "asymerror": {"plus": 9.0, "minus": -7.0}}
    sizes = np.array([[3e-3, 2e-3, 1e-4], [7, 5, 12]])
    values = [{"value": v, "errors": [{"label": "stat", "symerror": e}, dict(sides)]} for v, e in sizes.T.tolist()]
    options = {"correlation": "Matrix", "source": "stat", "percent": True, "percent_errors": True}
    model = imported(matrix_table(100 * RHO), values=values, **options)[0].model
    assert model.covariance("stat") == pytest.approx(RHO * np.outer(*[sizes.prod(axis=0) / 100] * 2))
    assert model.observables[0].errors["sys"] == pytest.approx((27e-5, 21e-5))
