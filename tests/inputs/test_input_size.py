import pytest

import combiner
from combiner.expressions.inlining import MOST_NODES, MOST_STEPS
from combiner.expressions.limits import MOST_TOKENS
from combiner.inputs.disk import MOST_BYTES
from combiner.inputs.reader import MOST_KEYS


def observables(count, theory="a"):
    lines = (f"  o{i}: {{value: {i}, errors: {{s: 1}}, theory: '{theory}'}}\n" for i in range(count))
    return "parameters: {a: }\nobservables:\n" + "".join(lines)


def doubling(line, count=40):
    return "".join(line.replace("THIS", str(level)).replace("LAST", str(level - 1)) for level in range(1, count))


PAST_A_LIMIT = {
    "larger than 10 MB": lambda: "notes: " + "x" * MOST_BYTES,
    "nested more than 20": lambda: "notes: " + "[" * 100_000,
    "aliases expanded": lambda: "a0: &a0 [x, x]\n" + doubling("aTHIS: &aTHIS [*aLAST, *aLAST]\n"),
    "20,000 keys": lambda: "".join(f"k{i}: 1\n" for i in range(MOST_KEYS + 1)),
    "more than 10,000 entries": lambda: "observables:\n" + "".join(f"  o{i}:\n" for i in range(10_001)),
    "nested more than 50": lambda: observables(1, "(" * 5000 + "a" + ")" * 5000),
    "longer than 100,000": lambda: observables(1, "a+" * 60_000 + "a"),
    "not finite anywhere": lambda: observables(1, "a*9**9**9"),
    "expands to more": lambda: (
        observables(1, "f39(a)") + "define:\n  f0(x): sin(x)\n" + doubling("  fTHIS(x): fLAST(x + 1)*fLAST(2.1*x)\n")
    ),
    "names, numbers and operators": lambda: (
        observables(1, "f(g39)")
        + "define: {'f(x)': x}\ngroups:\n  g0: {x: a}\n"
        + doubling("  gTHIS: {x: f(gLAST) + f(gLAST)}\n")
    ),
    "cells in all": lambda: observables(1001) + "correlations: {s: x}",
    "far too long": lambda: observables(2) + "correlations: {s: " + "1 " * 100_000 + "}",
}


@pytest.mark.slow
@pytest.mark.parametrize("cause", PAST_A_LIMIT)
def test_a_file_past_a_limit_is_refused_once(write, cause):
    with pytest.raises(combiner.InputError, match=cause) as caught:
        combiner.load(write(PAST_A_LIMIT[cause]()))
    assert len(caught.value.problems) == 1


def test_a_long_chain_of_definitions_needs_no_deep_stack(write):
    path = write(observables(1, "d1999") + "define:\n  d0: a\n" + doubling("  dTHIS: dLAST + 1\n", 2000))
    assert combiner.load(path, fix={"a": 1}).fit().chi2 == pytest.approx(2000**2)


@pytest.mark.slow
def test_a_combination_ten_times_the_largest_is_well_inside_the_limits(write):
    calls = [
        f"{rate}(r_#, d_#, 1, {mode})" for rate in ("R_ads", "A_ads") for mode in ("Kpi", "Kpipi0", "K3pi", "KSKpi")
    ]
    calls += ["x_B(1, r_#, d_#)", "y_B(1, r_#, d_#)"]
    text = "uses: [b_to_dh]\nparameters: {r_#: {range: [0, 0.4]}, d_#: {unit: deg}}\nobservables:\n"
    text += "".join(f"  o{i}: {{value: 0.{i}#1 ± 0.1, theory: '{call}'}}\n" for i, call in enumerate(calls))
    model = combiner.load(*(write(text.replace("#", str(n)), f"m{n}.yaml") for n in range(250))).model
    assert len(model.observables) == 2500 and len(model.free) > 500 and model.notices == ()
    used = (
        model.theory._inliner._steps / MOST_STEPS,
        len(model.nodes) / MOST_NODES,
        model.theory.scope._tokens / MOST_TOKENS,
    )
    assert max(used) < 1 / 2
