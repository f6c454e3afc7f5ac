import random
import shutil
import textwrap
from pathlib import Path

import numpy as np
import pandas
import pytest

import combiner

HEAD = """\
parameters: {mu: }
observables:
  a: {value: 1 ± 1, theory: mu, latex: 'x_{+}'}
  b: {value: 2 ± 1, theory: mu, latex: 'y_{+}'}
  c: {value: 3 ± 1, theory: mu, latex: 'R^{K\\pi}'}
"""
EXPECTED = [[1, 0.07, -0.2], [0.07, 1, 0.3], [-0.2, 0.3, 1]]
TEXTS = {
    "spaces": " 1    0.07 -0.2\n 0.07 1     0.3\n-0.2  0.3   1",
    "commas": "1, 0.07, −0.2\n1, 0.3\n1",
    "semicolons": "1;;\n0.07;1;\n-0.2;0.3;1\n;;",
    "spreadsheet": "\ta\tb\tc\na\t1\t0.07\t-0.2\nb\t\t1\t0.3\nc\t\t\t1",
    "header above labels": "     c    a     b\nc    1 -0.2   0.3\na         1  0.07\nb               1",
    "header only": "b c a\n1\n0.3 1\n0.07 -0.2 1",
    "two orders": "rho, b, a, c\nc, 0.3, -0.2, 1\na, 0.07, 1, -0.2\nb, 1, 0.07, 0.3",
    "quoted": '"","a","b","c"\n"a","1","0.07","-0.2"\n"b","0.07","1","0.3"\n"c","-0.2","0.3","1"',
    "dashes": "# from table 3\n1 0.07 -0.2\n- 1 0.3\n\n- - 1",
    "signs apart": "1 0.07 − 0.2\n0.07 1 0.3\n− 0.2 0.3 1",
    "signs apart, lower": "a 1 - -\nb 0.07 1 -\nc - 0.2 0.3 1",
    "signs apart, upper": "  1 2 3\n1 1 0.07 - 0.2\n2 - 1 0.3\n3 - - 1",
    "Julia": "3×3 Matrix{Float64}:\n1 0.07 -0.2\n0.07 1 0.3\n-0.2 0.3 1",
    "percent signs": "100% 7% -20%\n100 % 30 %\n100%",
    "numpy": "[[ 1.    0.07 -0.2 ]\n [ 0.07  1.    0.3 ]\n [-0.2   0.3   1.  ]]",
    "numpy's repr": "array([[ 1.  ,  0.07,\n -0.2 ],\n [ 0.07, 1.  , 0.3 ],\n [-0.2 , 0.3 , 1.  ]], dtype=float32)",
    "source code": "rho = np.array([\n  [1, 0.07, -0.2],\n  [0.07, 1, 0.3],\n  [-0.2, 0.3, 1],\n])",
    "c++": "double rho[3][3] = {{1, 0.07, -0.2}, {0.07, 1, 0.3}, {-0.2, 0.3, 1}};",
    "savetxt": "# c a b\n1.00 -0.20 0.30\n-0.20 1.00 0.07\n0.30 0.07 1.00",
    "covmat": "# Fit of 2024\n# c,   a,   b\n 1e0\t-2e-1\t3e-1\t\n-2e-1\t1e0\t7e-2\t\n 3e-1\t7e-2\t1e0\t",
    "a list of labels": "# ['c', 'b', 'a']\n1 0.3 -0.2\n1 0.07\n1",
    "a sentence": "# a, b and c\n1 0.07 -0.2\n1 0.3\n1",
    "introduced labels": "# order: c, b, a\n1 0.3 -0.2\n1 0.07\n1",
    "labels after the rows": "1 0.3 -0.2  # c\n1 0.07  # b\n1  # a",
    "title": "Correlation matrix\n1 0.07 -0.2\n1 0.3\n1",
    "title and labels": "Table 3: results, 2024,,\n,,\nc,b,a\n1,0.3,-0.2\n,1,0.07\n,,1",
    "two lines of names": "Fit,Fit,Fit,Fit\nname,c,b,a\nc,1,0.3,-0.2\nb,,1,0.07\na,,,1",
    "decimal commas": "1;0,07;-0,2\n1;0,3\n1",
    "R's write.csv": '"","V1","V2","V3"\n"1",1,0.07,-0.2\n"2",0.07,1,0.3\n"3",-0.2,0.3,1',
    "R's write.table": '"c" "b" "a"\n"c" 1 0.3 -0.2\n"b" 0.3 1 0.07\n"a" -0.2 0.07 1',
    "R's print": "      [,1] [,2] [,3]\n[1,]  1.00 0.07 -0.2\n[2,]  0.07 1.00  0.3\n[3,] -0.20 0.30  1.0",
    "R's wide print": "  [,1] [,2]\n[1,] 1 0.07\n[2,] 0.07 1\n[3,] -0.2 0.3\n  [,3]\n[1,] -0.2\n[2,] 0.3\n[3,] 1",
    "numbered triangle": "  1 2 3\n1 1\n2 0.07 1\n3 -0.2 0.3 1",
    "ROOT's Print": textwrap.dedent("""
        3x3 matrix is as follows

             |      0    |      1    |
        ------------------------------
           0 |          1        0.07
           1 |       0.07           1
           2 |       -0.2         0.3


             |      2    |
        ------------------------------
           0 |       -0.2
           1 |        0.3
           2 |          1"""),
    "iminuit": textwrap.dedent("""\
        ┌───┬────────────────┐
        │   │    c    a    b │
        ├───┼────────────────┤
        │ c │    1 -0.2  0.3 │
        │ a │ -0.2    1 0.07 │
        │ b │  0.3 0.07    1 │
        └───┴────────────────┘"""),
    "markdown": "| | a | b | c |\n|---|---|---|---|\n| a | 1 | .07 | -.2 |\n| b | | 1 | .3 |\n| c | | | 1 |",
    "one line of latex": r"1 & 0.07 & -0.2 \\ & 1 & 0.3 \\ & & 1",
    "latex table": textwrap.dedent(r"""
        \begin{tabular}{l|rrr}
         & $y_+$ & $x_+$ & $R^{K \pi}$ \\ \hline
        $y_+$ & 1 & $\phantom{-}0.07$ & 0.3 \\[2pt]
        $x_+$ & -- & 1 &
            $- 0.2$ \\
        $R^{K \pi}$ & & & 1 \\
        \end{tabular}"""),
}


def block(text, key="correlations"):
    return f"{HEAD}{key}:\n  total: |\n{textwrap.indent(text, '    ')}\n"


@pytest.mark.parametrize("text", TEXTS.values(), ids=TEXTS)
def test_a_pasted_matrix(write, text):
    assert combiner.load(write(block(text))).model.covariance().tolist() == EXPECTED


@pytest.mark.parametrize("text", TEXTS.values(), ids=TEXTS)
def test_a_matrix_in_a_file_beside_the_measurement(write, tmp_path, text):
    path = write(f"{HEAD}correlations: {{total: rho.cov}}", "sub/m.yaml")
    (tmp_path / "sub/rho.cov").write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert combiner.load(path).model.covariance().tolist() == EXPECTED


@pytest.mark.parametrize(
    "entry",
    [
        "[[1, 0.07, -0.2], [1, 0.3], [1]]",
        "[1 0.07 -0.2, 1 0.3, '1']",
        "[[c, 1], [b, 0.3, 1], [a, -0.2, 0.07, 1]]",
        "{percent: true, matrix: [[100, 7, -20], [100, 30], [100]]}",
        "{labels: [c, b, a], matrix: [[1, 0.3, -0.2], [1, 0.07], [1]]}",
        "{labels: [c, b, a], percent: yes, file: rho.csv}",
    ],
)
def test_a_matrix_as_yaml(write, entry):
    write("third,100,30,-20\nsecond,,100,7\nfirst,,,100", "rho.csv")
    assert combiner.load(write(f"{HEAD}correlations:\n  total: {entry}")).model.covariance().tolist() == EXPECTED


@pytest.mark.parametrize("size", [2, 3, 12])
@pytest.mark.parametrize("labelled", [False, True])
def test_a_covariance_as_numpy_and_pandas_save_and_print_it(write, tmp_path, size, labelled):
    rng = np.random.default_rng(size)
    root, order = rng.integers(-9, 9, (size, size)) / 4, rng.permutation(size) if labelled else np.arange(size)
    expected, names = root @ root.T + np.eye(size), [f"obs_{i}" for i in range(size)]
    matrix, labels = expected[np.ix_(order, order)], [names[i] for i in order] if labelled else None
    frame = pandas.DataFrame(matrix, labels, labels)
    np.savetxt(tmp_path / "saved", matrix, header=" ".join(labels or ()), delimiter=",")
    np.save(tmp_path / "saved.npy", expected)
    texts = [frame.to_csv(), frame.to_csv(index=False), frame.to_csv(header=False), frame.to_csv(sep="\t")]
    texts += [own.to_string(line_width=50) for own in (frame, frame.rename_axis("name"))]
    texts += [frame.rename_axis("name").to_csv(), str(expected), repr(expected), str(expected.tolist())]
    files = ["saved", "saved.npy", *(write(text, f"{number}.out").name for number, text in enumerate(texts))]
    head = "parameters: {mu: }\nobservables:\n" + "".join(f"  {name}: {{value: 1, theory: mu}}\n" for name in names)
    for file in files:
        model = combiner.load(write(f"{head}covariances: {{total: {file}}}")).model
        assert model.covariance() == pytest.approx(expected), file


@pytest.mark.parametrize("name", ["symmetric", "square", "labelled"])
def test_a_matrix_in_a_root_file(write, tmp_path, name):
    shutil.copy(Path(__file__).parents[1] / "data/root/objects.root", tmp_path)
    path = write(f"{HEAD}correlations: {{total: 'objects.root:{name}'}}")
    assert combiner.load(path).model.covariance().tolist() == EXPECTED


@pytest.mark.parametrize(
    "text", ["# c a b\n1 -0.2 0.3\n-0.2 1 0.5\n0.3 0.5 1", ",0,1,2\n0,1,0.5,-0.2\n1,,1,0.3\n2,,,1"]
)
def test_an_average_with_such_a_matrix(write, text):
    write(text, "rho.txt")
    head = HEAD.replace("1 ± 1", "10 ± 1").replace("2 ± 1", "12 ± 2").replace("3 ± 1", "9 ± 1.5")
    mu = combiner.load(write(head + "correlations: {total: rho.txt}")).fit().parameters["mu"]
    assert (mu.value, mu.error) == pytest.approx((9.306, 0.706), abs=5e-4)


def test_a_labelled_covariance_needs_no_errors(write):
    text = "parameters: {mu: }\nobservables: {a: {value: 1, theory: mu}, b: {value: 2, theory: mu}}\n"
    model = combiner.load(write(text + "covariances:\n  stat: |\n    b 9 1.5\n    a 4\n")).model
    assert model.covariance() == pytest.approx(np.array([[4, 1.5], [1.5, 9]]))


def test_labels_order_a_cross_correlation(write, gaussian):
    write(HEAD.replace("± 1,", "± 1 (stat),"), "one.yaml")
    gaussian(5, 1, "two.yaml")
    path = write("""
        measurements: [one.yaml, two.yaml]
        cross_correlations:
          - source: stat
            rows: ["one:a", "one:c"]
            columns: ["two:x"]
            percent: true
            matrix: |
                  x
              c   10
              a  -40
    """)
    assert combiner.load(path).model.covariance()[3].tolist() == [-0.4, 0, 0.1, 1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1 0.71 0.71\n1 0\n1", "eigenvalue -0.0041, which involves a, b and c"),
        ("1 0.30 0\n0.31 1 0\n0 0 1", ":9: .*row a, column b holds 0.3, but row b, column a holds 0.31"),
        ("1 0 0\n1 1.2\n1", ":9: the correlation of b and c is 1.2, which is outside"),
        ("1 0\n0 1", "wrong size for 3 observables"),
        ("0.1 0.2\n0.3", "with the diagonal"),
        ("100 7 20\n100 30\n100", "percent: true"),
        ("1 0,07 0,2\n1 0,3\n1", "decimal comma"),
        ("1;0,07;0.2\n1;0,3\n1", ":8: .*decimal comma"),
        ("# c a bb\n1 0 0\n1 0\n1", "label 'bb'"),
        ("# p1, p2, p3\n1 0 0\n1 0\n1", "label 'p1'"),
        ("# the rows are those of c, a and b\n1 0 0\n1 0\n1", ":8: .*in another order"),
        ("1 0 0\n1 0\n1\n# c a b", ":11: .*in another order"),
        (",2,0,1\n2,1,0,0\n0,0,1,0\n1,0,0,1", "wrong size"),
        ("{\n'c': [1, 0, 0],\n'b': [0, 1, 0],\n'a': [0, 0, 1]}", "the label 'c: "),
        ("# 1: c\n# 2: a\n# 3: b\n1 0 0\n1 0\n1", ":8: .*in another order"),
        ("rho.xlsx", "not a text file"),
        ("1 0 0\n1 nan\n1", ":9: .*not a finite number"),
        ("1 0 0\n1 1e999\n1", "not a finite number"),
        ("a 1 0 0\nb 1 0\nd 1", "label 'd'"),
        ("a 1 0 0\nb 1 0\nb 1", "b twice"),
        ("a 1 0\nb 1", "leave out c"),
        ("a 1 0 0\n1 0\nc 1", ":9: a row has no label"),
        ("a b c\nb 1 0 0\na 1 0\nc 1", "different orders"),
        ("Table 3, in 1e-4\na, b, c\n1, 0, 0\n1, 0\n1", ":8: .*seems to give the numbers of the matrix a scale"),
        ("missing.csv", "no file missing.csv"),
    ],
)
def test_a_wrong_matrix_is_refused_with_its_cause(write, text, message):
    with pytest.raises(combiner.InputError, match=message):
        combiner.load(write(block(text)))


def test_cells_that_differ_by_rounding_are_accepted(write):
    model = combiner.load(write(block("1 0.3 0\n0.3000001 1 0\n0 0 1"))).model
    assert model.covariance()[0, 1] == pytest.approx(0.3, abs=1e-7)


def test_stated_labels_may_not_contradict_pasted_ones(write):
    with pytest.raises(combiner.InputError, match="label 'a' where 'labels' has b"):
        combiner.load(write(HEAD + "correlations: {total: {labels: [b, a, c], matrix: [a 1 0 0, b 1 0, c 1]}}"))


@pytest.mark.slow
def test_random_layouts_give_the_same_matrix(write):
    rng = random.Random(3)
    for _ in range(100):
        order, separator = rng.sample(range(3), 3), rng.choice([" ", "   ", "\t", ",", ", ", " & ", ";"])
        kept = rng.choice([lambda i, j: True, lambda i, j: i <= j, lambda i, j: i >= j])
        rows = [[str(EXPECTED[r][c]) * kept(i, j) for j, c in enumerate(order)] for i, r in enumerate(order)]
        names, labelled = ["abc"[place] for place in order], rng.choice(["rows", "columns", "both"])
        rows = [[name, *row] for name, row in zip(names, rows, strict=True)] if labelled != "columns" else rows
        rows = [[""] * (labelled == "both") + names, *rows] if labelled != "rows" else rows
        text = (" \\\\\n" if "&" in separator else "\n").join(separator.join(row) for row in rows)
        assert combiner.load(write(block(text))).model.covariance().tolist() == EXPECTED, text


@pytest.mark.slow
def test_a_damaged_matrix_is_refused_or_still_a_correlation(write):
    rng, refused = random.Random(4), 0
    for _ in range(400):
        letters = list(rng.choice(list(TEXTS.values())))
        for _ in range(rng.randint(1, 3)):
            letters[rng.randrange(len(letters))] = rng.choice([*'01.,;&%"|e-[\\\n\t a', "", "\\\\", "1e400"])
        try:
            matrix = combiner.load(write(block("".join(letters)))).model.covariance()
        except combiner.InputError:
            refused += 1
        else:
            assert np.array_equal(matrix, matrix.T) and np.diag(matrix).tolist() == [1, 1, 1]
            assert np.linalg.eigvalsh(matrix)[0] > 0
    assert 100 < refused < 400


def with_covariance(tmp_path, text):
    (tmp_path / "cov.txt").write_text(text)
    observables = {name: {"value": 1, "theory": "mu"} for name in "ab"}
    covariances = {"total": str(tmp_path / "cov.txt")}
    return combiner.load(
        combiner.Measurement("m", parameters={"mu": {}}, observables=observables, covariances=covariances)
    )


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("# in units of 1e-3\n4 1\n1 4", "a scale"),
        ("4 1\n1 4\n# x 10^-3", "a scale"),
        ("x1e-3,a,b\na,4,1\nb,1,4", "a scale"),
        ("Covariance times 1000\n4 1\n1 4", "a scale"),
        ("# inverse covariance matrix\n4 1\n1 4", "speaks of 'inverse covariance'"),
        ("Hessian matrix\n4 1\n1 4", "speaks of 'Hessian'"),
        ("Correlation matrix\n1 0.5\n0.5 1", "speaks of 'Correlation matrix'"),
    ],
)
def test_a_covariance_that_its_file_calls_something_else_is_refused(tmp_path, text, words):
    with pytest.raises(combiner.InputError, match=words):
        with_covariance(tmp_path, text).fit()


@pytest.mark.parametrize(
    "line", ["Fit of 2024-10-03 in PAPER-2010-001", "Covariance, from the Hessian", "10 x 10 bins merged"]
)
def test_other_comments_on_a_covariance_do_no_harm(tmp_path, line):
    fit = with_covariance(tmp_path, f"# {line}\n4 1\n1 4").fit()
    assert fit.parameters["mu"].error == pytest.approx(2.5**0.5)
