"""`list`, `show` and `reproduce`."""

import json
import re
from collections import Counter

import pytest
from helpers import ROOT

import combiner
from combiner.analyses.catalogue.describe import describe
from combiner.analyses.catalogue.listing import list_catalogue
from combiner.analyses.catalogue.reproduce import comparison_cells, reproduce
from combiner.analyses.results import printed
from combiner.inputs.catalogue import Catalogue
from combiner.model.provenance import findings

PAGE = ROOT / "docs" / "catalogue.md"
MINE = """
    title: <b>Mine</b> & $x$
    parameters: {a: {}, turn: {unit: deg}}
    define: {own: 2*a}
    observables:
      x: {value: 10, errors: {stat: 3, syst: 4}, theory: a}
      y: {value: 355, unit: deg, errors: {stat: 2}, theory: turn}
"""


def ids(listing):
    return [card.id for card in listing.entries]


def test_list_has_every_file_and_filters_by_all_words():
    everything, kinds = list_catalogue(), ("combination", "measurement", "parameterisation")
    assert sorted(ids(everything)) == sorted(name for kind in kinds for name in Catalogue().paths(kind))
    assert everything.warnings == ()
    assert ids(list_catalogue("MEASUREMENT 1209.5869")) == ["lhcb/b_dk_kshh_2012"]
    assert ids(list_catalogue("external_phis")) == ["averages/hflav_phis_2021"]
    assert repr(list_catalogue("[no such")) == "Nothing in the catalogue matches '[no such'."


def test_list_takes_other_catalogues_and_names_the_files_that_it_leaves_out(write, run, tmp_path):
    write(MINE, "mine/measurements/lhcb/b_dk_kshh_2012.yaml")
    write("observables: [", "mine/measurements/broken.yaml")
    write("measurements: [a]", "mine/measurements/misplaced.yaml")
    done = run("list", "lhcb/b_dk_kshh", "2012", "--catalogue", "mine", "--json", "out.json")
    assert re.search(r"lhcb/b_dk_kshh_2012 +2 +<b>Mine</b> & \$x\$", done.stdout)
    assert "broken is left out" in done.stderr
    assert "misplaced.yaml is left out" in done.stderr
    (card,) = json.loads((tmp_path / "out.json").read_text())["entries"]
    assert (card["kind"], card["observables"], card["checked"]) == ("measurement", 2, None)


def test_show_a_measurement(run):
    text = run("show", "belle/b_dk_kspipipi0_2019").stdout
    for line in (
        r"reference +arXiv:1908\.09499",
        r"checked +yes",
        r"y_plus +0\.22 +\+0\.182 -0\.541 +0\.032 +\+0\.072 -0\.071 +y_B\(\+1, DK\)",
        r"1 +x_plus +1 +0\.486 +0\.172 +-0\.231",
        r"r_B_DK +\[0, 0\.4\] +\[0, open\]",
        r"gamma +5\.7 \+10\.2 -8\.8 ± 3\.5 ± 5\.7",
    ):
        assert re.search(line, text), line
    assert "Did you mean 'belle_lhcb'" in run("show", "belle_lchb", status=2).stderr


def test_show_as_json_can_be_opened_again(write, tmp_path):
    described = describe(write(MINE))
    data = described.to_dict()
    assert data["observables"]["m:x"]["errors"] == {"stat": [3, 3], "syst": [4, 4]}
    assert (data["observables"]["m:x"]["error"], data["observables"]["m:y"]["unit"]) == (5, "deg")
    assert (data["definitions"], data["parameters"]["a"]["limits"]) == ({"own": "2*a"}, [None, None])
    assert "checked      not stated" in repr(described)
    assert "&lt;b&gt;Mine" in described._repr_html_()
    for result in (described, describe("charm_2024"), list_catalogue("vcb"), reproduce("lhcb/b_dh_kshh_2021")):
        result.save(tmp_path / "saved.json")
        assert repr(combiner.load_result(tmp_path / "saved.json")) == repr(result)


def test_show_a_combination():
    described = describe("belle_2024")
    assert (len(described.observables), len(described.measurements)) == (59, 16)
    assert described.excluded == ("besiii/d_kpi_2022:A_Kpi", "besiii/d_kpi_2022:A_Kpi_pipipi0")
    assert re.search(r"besiii/d_kpi_2022 +2 of 4 +no", repr(described))
    assert re.search(r"r_B_Dstpi .* fixed to 0", repr(described))
    assert re.search(r"muon_2014:A_CP_KK +lhcb/d_hh_acp_prompt_2017:A_CP_KK +0\.36", repr(describe("charm_2024")))


def test_show_a_parameterisation():
    described = describe("b_to_dh")
    assert described.groups["DK"] == {"r_B": "r_B_DK", "d_B": "delta_B_DK", "k_B": "1"}
    assert "x_B(q, r_B, d_B) = r_B*cos(d_B + q*gamma)" in repr(described)
    assert "dGamma_dw(w)" in describe("b_to_dstar_l_nu").definitions


@pytest.mark.slow
def test_show_a_measurement_whose_form_factors_a_combination_supplies():
    described = describe("averages/hflav_b_dstar_l_nu_2021")
    assert set(described.parameters) == {"V_cb", "tau_B0", "tau_Bp"}
    assert set(described.suppliers) == {"dstar_bgl", "dstar_cln"}
    assert set(described.suppliers["dstar_cln"]) == {"h_A1_1", "rho2", "R1_1", "R2_1"}
    text = repr(describe("belle/b_dstar_l_nu_spectra_2023"))
    assert "w_1 ... w_10" in text
    assert "the strongest 10 of 780" in text


def test_show_refuses_a_file_with_a_mistake(write):
    path = write("uses: [b_to_dh]\nobservables: {x: {value: 1, errors: {stat: 1}, theory: gama}}")
    with pytest.raises(combiner.InputError, match="Did you mean 'gamma'"):
        describe(path)


def test_reproduce_a_file_of_ones_own(write, run):
    write(MINE)
    text = """
        measurements: [m.yaml]
        define: {twice: 2*a}
        published:
          a: {value: 12, errors: {stat: [+1, -3], syst: [+0, -4]}, notes: Other inputs.}
          turn: {value: 3, errors: {total: 4}}
          twice: {value: 20}
    """
    found = json.loads(run("reproduce", write(text, "c.yaml").name, "--json", "-").stdout)["targets"]["c.yaml"]
    a, turn, twice = found["quantities"].values()
    assert (a["value"], a["difference"], a["pull"]) == pytest.approx((10, -2, -0.4), abs=1e-4)
    assert (a["intervals"][0]["lower"], a["intervals"][0]["upper"]) == pytest.approx((5, 15), abs=1e-2)
    assert (turn["difference"], turn["pull"]) == pytest.approx((-8, -2), abs=1e-4)
    assert (twice["value"], twice["pull"]) == (pytest.approx(20, abs=1e-3), None)
    assert a["published"]["notes"] == "Other inputs."


@pytest.mark.parametrize("rule", ["mean", "split", "linear_variance", "linear_sigma"])
def test_reproduce_notes_every_rule_but_the_default(write, rule):
    path = write(f"""
        asymmetric: {rule}
        parameters: {{a: {{}}}}
        observables: {{x: {{value: 1 +0.3 -0.2, theory: a}}}}
        published: {{a: {{value: 1, errors: {{total: 0.3}}}}}}
    """)
    notes = " ".join(" ".join(printed(reproduce(path))[2:]).split())
    assert notes == "" if rule == "linear_variance" else "Asymmetric errors" in notes and rule in notes


def test_reproduce_takes_the_method_that_a_result_names(write):
    text = """
        parameters: {mu: {limits: [0, null]}}
        define: {same: 1*mu}
        observables: {rate: {value: -0.5 ± 1, theory: mu}}
        published: {mu: {value: 0, errors: {total: 0.56}, method: plugin}, same: {value: 0}}
    """
    result = reproduce(path := write(text), toys=20_000)
    mu, same = result.targets[str(path)].quantities.values()
    assert (mu.method, mu.toys, same.method, same.toys) == ("plugin", 20_000, "prob", None)
    assert (mu.intervals[0].upper, same.intervals[0].upper) == pytest.approx((0.564, 0.618), abs=0.02)
    assert "uses the paper's method, Plugin, with 20,000 toys" in " ".join(str(result).split())
    with pytest.raises(combiner.InputError, match="no effect"):
        reproduce("belle_multibody_2019", toys=100)


def test_reproduce_refuses_a_region_in_many_parameters(write):
    text = "measurements: [belle/b_dh_kshh_2021]\npublished: {gamma: {value: 78, method: feldman-cousins}}"
    with pytest.raises(combiner.InputError, match=r"c\.yaml:2: .* at most 4 free parameters"):
        reproduce(write(text, "c.yaml"))


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("", "records no published result"),
        ("published: {b: {value: 1}}", r"c\.yaml:2: the name 'b' is not declared"),
        ("published: {a: {value: 1}}\nfix: {a: 1}", r"c\.yaml:2: a is fixed here"),
    ],
)
def test_reproduce_refuses_what_it_cannot_compare(write, lines, message):
    write(MINE)
    with pytest.raises(combiner.InputError, match=message):
        reproduce(write(f"measurements: [m.yaml]\n{lines}", "c.yaml"))


@pytest.mark.slow
def test_the_page_has_todays_figures(loaded, monkeypatch):
    """The models and their minima are those that other tests use too."""
    shared = {}

    def build_model(names, *_):
        shared[id(loaded(*names).model)] = loaded(*names)
        return loaded(*names).model

    monkeypatch.setattr("combiner.model.build.build_model", build_model)
    monkeypatch.setattr("combiner.minima.search.Minima", lambda model, _: shared[id(model)]._context({}).minima)
    targets, page = reproduce().targets, PAGE.read_text(encoding="utf-8")
    table = page[page.index("| combination | our gamma") :].split("\n\n")[0].splitlines()[2:]
    written = [[cell.strip(" `") for cell in line.split("|")[1:-1]] for line in table]
    gammas = {name: own.quantities["gamma"] for name, own in targets.items() if "gamma" in own.quantities}
    assert written == [[name, *comparison_cells(entry)[:3]] for name, entry in gammas.items() if "/" not in name]
    pulls = [abs(entry.pull) for target in targets.values() for entry in target.quantities.values()]
    assert f"{len(pulls)} values of {len(targets)} results" in page
    assert f"within {max(pulls):.2f} of" in page


def test_the_page_counts_the_checked_files():
    page, cards = PAGE.read_text(encoding="utf-8"), list_catalogue("measurement").entries
    for checked in ("yes", "partly", "no"):
        assert f"| `{checked}` | {sum(card.checked == checked for card in cards)} |" in page
    verdicts = Counter(e.verdict for m in Catalogue().declarations("measurement") for e in findings(m).values())
    for verdict, count in verdicts.items():
        assert f"| `{verdict}` | {count} |" in page
