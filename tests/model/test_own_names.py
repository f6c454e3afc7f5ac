"""A measurement's own definitions and groups: where they hold, where they do not, and what is said about it."""

import pytest

import combiner

POINT = """
observables:
  g: {value: (66 ± 1)°, theory: gamma}
  r: {value: 0.25 ± 0.001, theory: r_B_DK}
  d: {value: (190 ± 1)°, theory: delta_B_DK}
  x: {value: 0.004 ± 0.0001, theory: x_D}
  y: {value: 0.006 ± 0.0001, theory: y_D}
  rD: {value: 0.0586 ± 0.0001, theory: r_D_Kpi}
  dD: {value: (190 ± 1)°, theory: delta_D_Kpi}
"""
GROUPS = "uses: [b_to_dh]\ngroups: {myCP: {F_plus: 1, alpha: 0}, myCP5: {F_plus: 1, alpha: 5}}"
QUICK = {"starts": 20, "jobs": 1}


def coded(warnings, code):
    return [warning for warning in warnings if getattr(warning, "code", None) == code]


def one(write, theory, head, name="m.yaml", value="4 ± 0.2"):
    return write(f"{head}\nobservables:\n  o: {{value: {value}, theory: '{theory}'}}", name)


def derived(combination, text):
    return combination.fit(derive=text, **QUICK).derived[text]


class TestADefinitionOfASharedName:
    @pytest.mark.parametrize(
        ("head", "theory", "where"),
        [
            ("define: {x_D: 0}", "R_pm(+1, Dpi, Kpi)", "of x_D has no effect inside R_pm"),
            ("define: {gamma: 1}", "x_B(+1, DK) + gamma", "of gamma has no effect inside x_B"),
            ("define: {gamma: 1, mine: 'y_B(1, DK)'}", "mine", "of gamma has no effect inside y_B"),
            ("define: {r_B_DK: 0.1}", "x_B(+1, DK)", "of r_B_DK has no effect inside shared groups"),
            ("define: {'x_B(q, r, d)': r}", "R_pm(+1, DK, Kpi)", "of x_B has no effect inside R_pm"),
        ],
    )
    def test_it_is_said_to_have_no_effect_in_shared_theory(self, write, head, theory, where):
        (warning,) = combiner.load(one(write, theory, f"uses: [b_to_dh]\n{head}")).model.warnings
        assert warning.code == "definition-not-shared"
        assert "m.yaml:2" in warning and where in warning and "move the definition to a combination" in warning

    def test_so_is_a_group(self, write):
        write("parameters: {a: }\ngroups: {G: {x: a}}\ndefine: {'f(x)': 2*x, twice: f(G)}", "p.yaml")
        (warning,) = combiner.load(one(write, "twice", "uses: [p.yaml]\ngroups: {G: {x: 1}}")).model.warnings
        assert "this group G has no effect inside twice" in warning

    def test_where_it_holds_throughout_that_is_not_said(self, write):
        path = one(write, "x_B(+1, DK) + x_D", "uses: [b_to_dh]\ndefine: {x_D: 0}")
        assert [warning.code for warning in combiner.load(path).model.warnings] == ["parameter-hidden"]

    def test_the_remedy_works(self, write):
        one(write, "R_pm(+1, Dpi, Kpi)", "uses: [b_to_dh]")
        combination = combiner.load(write("measurements: [m.yaml]\ndefine: {x_D: 0, y_D: 0}", "c.yaml"))
        assert not {"x_D", "y_D"} & set(combination.parameters)
        assert combination.model.warnings == ()


class TestADroppedMember:
    def test_both_values_are_named_and_the_remedy_works(self, write):
        write(GROUPS, "groups.yaml")
        combination = combiner.load(write(f"uses: [groups.yaml]{POINT}"))
        dropped, named = (f"glw_over_favoured(DK, myCP5, Kpi{more})" for more in ("", ", alpha=5"))
        fit = combination.fit(derive=[dropped, named], **QUICK)
        (warning,) = coded(fit.warnings, "group-member-dropped")
        assert "alpha = 1 from the group Kpi" in warning and "alpha = 5 of the group myCP5" in warning
        assert [fit.derived[text].value for text in (dropped, named)] == pytest.approx([0.8460, 0.8225], abs=5e-5)

    HEAD = (
        "parameters: {a: }\ngroups: {A: {p: a, k: 5}, B: {q: 2, k: 1}, C: {q: 2, k: 5.0}, D: {p: 3, k: 7}}\n"
        "define: {'f(p, q, k)': p*q*k, 'g(q, k_x, p)': p*q*k_x, 'h(p_1, k_1, p_2)': p_1*k_1*p_2, inner: 'INNER'}"
    )

    @pytest.mark.parametrize(
        ("call", "count"),
        [("f(A, B)", 1), ("g(B, A)", 1), ("f(A, 2, 1)", 1), ("f(A, C)", 0), ("f(A, B, k=3)", 0), ("h(A, D)", 0)],
    )
    @pytest.mark.parametrize("line", [3, 5])
    def test_in_theory_and_in_definitions(self, write, call, count, line):
        head = self.HEAD.replace("INNER", call if line == 3 else "a")
        warnings = combiner.load(one(write, "inner" if line == 3 else call, head)).model.warnings
        assert len(coded(warnings, "group-member-dropped")) == len(warnings) == count
        assert all(f"m.yaml:{line}:" in warning for warning in warnings)


class TestOwnNamesInAUsersExpression:
    HEAD = "parameters: {f: }\ndefine: {p: 1/f, 'times(x, n)': n*x, turn: {expression: f/8, unit: deg}}"

    def test_definitions(self, write):
        combination = combiner.load(one(write, "1/p", self.HEAD))
        assert (derived(combination, "p").value, derived(combination, "p").error) == pytest.approx((0.25, 0.0125))
        assert derived(combination, "times(p, 8) + f").value == pytest.approx(6)
        assert derived(combination, "turn").value == pytest.approx(28.6479, abs=1e-4)
        piece = combination.scan("p", **QUICK).intervals[0]
        assert (piece.lower, piece.upper) == pytest.approx((1 / 4.2, 1 / 3.8), abs=1e-4)

    def test_groups(self, write):
        combination = combiner.load(write(GROUPS + POINT))
        # 2 (1 + r^2 + 2 r cos(delta) cos(gamma))
        assert derived(combination, "glw_sum(DK, myCP)").value == pytest.approx(1.72444, abs=1e-5)

    def test_two_measurements_may_say_the_same(self, write):
        files = [one(write, "1/p", self.HEAD, f"m{value}.yaml", f"{value} ± 1") for value in (3, 5)]
        assert derived(combiner.load(*files), "p").value == pytest.approx(0.25)

    def test_two_meanings_are_refused_until_one_is_chosen(self, write):
        head = "parameters: {f: }\ndefine: {p: q + 1, q: N*f}"
        combination = combiner.load(*(one(write, "p", head.replace("N", n), f"m{n}.yaml") for n in "12"))
        with pytest.raises(combiner.InputError, match=r"'p' means different things in m1 and m2.* m1:p"):
            combination.fit(derive="2*p")
        assert derived(combination, "m2:q").value == pytest.approx(2 * 1.8)

    def test_a_shared_name_comes_first_and_that_is_said(self, write):
        write("parameters: {f: }\ndefine: {p: 2*f}", "p.yaml")
        fit = combiner.load(one(write, "p", "uses: [p.yaml]\ndefine: {p: f}")).fit(derive="p", **QUICK)
        assert fit.derived["p"].value == pytest.approx(8)
        assert "p has its shared meaning" in fit.remarks[0]


class TestARefusalChangesNothing:
    @pytest.fixture
    def combination(self, write):
        functions = "".join(f"  f{i}(x): f{i - 1}(x + 1)*f{i - 1}(2.1*x)\n" for i in range(1, 40))
        groups = "".join(f"  g{i}: {{x: f0(g{i - 1}) + f0(g{i - 1})}}\n" for i in range(1, 40))
        write(f"parameters: {{a: }}\ndefine:\n  f0(x): sin(x)\n{functions}groups:\n  g0: {{x: a}}\n{groups}", "p.yaml")
        return combiner.load(one(write, "a", "uses: [p.yaml]"))

    @pytest.mark.parametrize(
        "text", ["f39(a)", "f0(g39)", "sin(a + 180)/0", "integral(abs(w - a)**0.1*sign(w - 2*a), w, 0, 9)/0"]
    )
    def test_the_next_expression_works(self, combination, text, monkeypatch):
        monkeypatch.setattr("combiner.expressions.limits.MOST_TOKENS", 3000)
        with pytest.raises(combiner.InputError):
            combination.fit(derive=text)
        fit = combination.fit(derive="a*3", **QUICK)
        assert (fit.derived["a*3"].value, fit.warnings) == (pytest.approx(12), ())

    def test_many_accepted_expressions_do_not_add_up_to_a_refusal(self, combination, monkeypatch):
        monkeypatch.setattr("combiner.expressions.inlining.MOST_NODES", 200)
        assert len({combination.model.quantity(f"f3(a + {shift}.123)").node for shift in range(30)}) == 30
