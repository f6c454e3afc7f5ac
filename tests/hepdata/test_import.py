import math

import numpy as np
import pytest
import yaml

import combiner
from combiner.hepdata.convert import import_hepdata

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
        return combiner.load(written), " ".join(written.warnings)

    return imported


def test_each_bin_measures_a_parameter_of_its_own(imported):
    combination, warnings = imported()
    errors = [observable.errors for observable in combination.model.observables]
    assert errors == [{"stat": (0.2, 0.2), "sys_lumi": (0.1, 0.1)}, {"stat": (0.5, 0.3)}, {"stat": (0.6, 0.6)}]
    assert [estimate.value for estimate in combination.fit().parameters.values()] == pytest.approx([2, 8, 6])
    assert "uncorrelated between bins: stat and sys_lumi" in warnings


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
    assert [observable.sides for observable in combination.model.observables] == [(0.4, 0), (0, 0.3), (0.2, 0.1)]
    assert "have the same sign" in warnings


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
        ([], {"values": [{"value": 1}] * 3}, "total error of table_1_bin_1 is zero"),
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


def column(path, key):
    """A plain reading of a real table, to compare with."""
    return [row[key] for row in yaml.safe_load(path.read_text())["dependent_variables"][0]["values"]]


@pytest.mark.parametrize("record", ["ins1512299", "ins1512299/1512299.yaml"])
def test_four_belle_tables_with_one_matrix(shared, tmp_path, record):
    tables, files = [f"Table {n}" for n in range(1, 5)], sorted((shared / "hepdata/ins1512299").glob("d0*"))
    written = import_hepdata(shared / "hepdata" / record, tables, tmp_path / "m.yaml", correlation="Table 5")
    model = combiner.load(written).model
    errors = [own[0]["symerror"] for file in files[:4] for own in column(file, "errors")]
    assert model.values.tolist() == [value for file in files[:4] for value in column(file, "value")]
    expected = np.reshape(column(files[4], "value"), (40, 40)) * np.outer(errors, errors)
    assert model.covariance() == pytest.approx(expected, rel=1e-6)


def test_lhcb_with_a_statistical_correlation(shared, tmp_path):
    record = shared / "hepdata/ins1990313"
    written = import_hepdata(record, "Table 14", tmp_path / "m.yaml", correlation="Table 7", source="stat")
    model = combiner.load(written).model
    stat, syst, lumi = np.array([[e["symerror"] for e in own] for own in column(record / "table_14.yaml", "errors")]).T
    expected = np.reshape(column(record / "table_7.yaml", "value"), (18, 18)) * np.outer(stat, stat)
    assert model.values.tolist() == column(record / "table_14.yaml", "value")
    assert model.covariance() == pytest.approx(expected + np.diag(syst**2 + lumi**2))


def test_cms_in_percent(shared, tmp_path):
    record, options = shared / "hepdata/ins1516191", {"correlation": "Table 15", "source": "stat", "percent": True}
    assert "percent_errors=True" in repr(import_hepdata(record, "Table 14", tmp_path / "no.yaml", **options))
    model = combiner.load(import_hepdata(record, "Table 14", tmp_path / "m.yaml", percent_errors=True, **options)).model
    data, cells = (record / f"CMS_8TeV_ttbar_DoubleDiff_mtt_detatt{end}.yaml" for end in ("", "_statcorr"))
    stat = np.array(column(data, "value")) * [own[0]["symerror"] / 100 for own in column(data, "errors")]
    assert (model.covariance("stat") / np.outer(stat, stat))[np.triu_indices(12)] * 100 == pytest.approx(
        column(cells, "value")
    )
    assert model.observables[0].error == pytest.approx(3.35e-3 * math.hypot(0.073, 0.086))
