"""The LaTeX of labels and formulas as MathML, which browsers draw with no script.

Only the commands listed here are read, and they all compile in LaTeX with no package. So whatever converts is also
safe to write into a LaTeX file.
"""

import html
import re
import unicodedata
from functools import cache

_GREEK_NAMES = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau upsilon phi"
_GREEK_NAMES += " chi psi omega varepsilon vartheta varphi varrho varsigma"
_GREEK_NAMES += " Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
GREEK = dict(zip(_GREEK_NAMES.split(), "αβγδϵζηθικλμνξπρστυϕχψωεϑφϱςΓΔΘΛΞΠΣΥΦΨΩ", strict=True))
_LETTERS = GREEK | {"ell": "ℓ", "hbar": "ℏ", "infty": "∞", "partial": "∂", "Re": "ℜ", "Im": "ℑ", "_": "_", "%": "%"}
_OPERATORS = {"pm": "±", "mp": "∓", "to": "→", "rightarrow": "→", "times": "×", "cdot": "⋅", "ast": "∗", "star": "⋆"}
_OPERATORS |= {"leq": "≤", "geq": "≥", "le": "≤", "ge": "≥", "approx": "≈", "sim": "∼", "int": "∫", "sum": "∑"}
_OPERATORS |= {"cup": "∪"}
_MARKS = {"prime": "′", "circ": "∘", "dagger": "†", "perp": "⊥", "parallel": "∥", "langle": "⟨", "rangle": "⟩"}
_MARKS |= {"vert": "|", "{": "{", "}": "}"}
_FUNCTIONS = {"sin", "cos", "tan", "cot", "arcsin", "arccos", "arctan", "sinh", "cosh", "tanh", "exp", "ln", "log"}
_FUNCTIONS |= {"arg", "min", "max"}
_ACCENTS = {"bar": "¯", "overline": "‾", "hat": "^", "widehat": "^", "tilde": "~", "widetilde": "~", "dot": "˙"}
_ACCENTS |= {"vec": "→"}
_SPACES = {",": 0.17, ":": 0.22, ";": 0.28, " ": 0.33, "!": 0, "quad": 1}
_FONTS = {"mathrm": "rm", "mathit": "it", "mathbf": "bf", "mathcal": "cal"}
_TOKEN = re.compile(r"\\textrm\{[\w .,:;()/+=-]*\}|\\[A-Za-z]+|\\.|\S")
# After these, a plus or minus is a sign, and has no space around it.
_SIGNS, _BEFORE_A_SIGN = ("<mo>+</mo>", "<mo>−</mo>"), tuple(f">{mark}</mo>" for mark in "([,=")
_SCRIPTS = ("_", "^", "'")
_NEED_BRACES = {f"\\{name}" for name in (*_ACCENTS, *_FUNCTIONS, *_SPACES, "sqrt", "left")}
_MOST_DEPTH = 100


@cache
def as_mathml(latex: str) -> str | None:
    """A `math` element, or None if the text is not mathematics that we know."""
    try:
        return f"<math>{_Reader(latex).row('', 'it')}</math>"
    except ValueError:
        return None


class _Reader:
    """Recursive descent. Each method returns one element, or raises ValueError."""

    def __init__(self, latex: str) -> None:
        self._tokens = ["", *reversed(_TOKEN.findall(latex))]
        self._depth = 0

    def row(self, end: str, font: str) -> str:
        items: list[str] = []
        while self._tokens[-1] != end:
            if self._tokens[-1] in (r"\rm", r"\it", r"\bf", r"\cal"):
                font = self._take()[1:]
            else:
                item = self._with_scripts(font)
                if item in _SIGNS and items and items[-1].endswith(_BEFORE_A_SIGN):
                    item = item.replace("<mo>", '<mo form="prefix">')
                items.append(item)
        if end:
            self._take()
        return f"<mrow>{''.join(items)}</mrow>"

    def _take(self) -> str:
        if not self._tokens[-1]:
            raise ValueError("the text ends too early")
        return self._tokens.pop()

    def _with_scripts(self, font: str) -> str:
        base = "<mrow></mrow>" if self._tokens[-1] in _SCRIPTS else self._atom(font)
        scripts: dict[str, str] = {}
        while self._tokens[-1] in _SCRIPTS:
            if (mark := self._tokens[-1].replace("'", "^")) in scripts:
                raise ValueError("a double script")
            scripts[mark] = self._script(font)
        if not scripts:
            return base
        tag = "msubsup" if len(scripts) == 2 else "msub" if "_" in scripts else "msup"
        return f"<{tag}>{base}{scripts.get('_', '')}{scripts.get('^', '')}</{tag}>"

    def _script(self, font: str) -> str:
        """Primes, and a superscript that follows them, are one script."""
        primes = ""
        while self._tokens[-1] == "'":
            primes += _mark(self._take().replace("'", "′"))
        if primes and self._tokens[-1] != "^":
            return f"<mrow>{primes}</mrow>"
        self._take()
        if self._tokens[-1] in _NEED_BRACES:
            raise ValueError("LaTeX needs braces around such a script")
        return f"<mrow>{primes}{self._atom(font)}</mrow>"

    def _atom(self, font: str) -> str:
        self._depth += 1
        if self._depth > _MOST_DEPTH:
            raise ValueError("nested too deeply")
        token = self._take()
        if token == "{":
            element = self.row("}", font)
        else:
            element = self._command(token[1:], font) if token.startswith("\\") else _character(token, font)
        self._depth -= 1
        return element

    def _command(self, name: str, font: str) -> str:
        if name.startswith("textrm{") and "_" not in name:
            return f"<mtext>{name[len('textrm{') : -1].replace(' ', '&nbsp;')}</mtext>"
        if name in _LETTERS:
            return _letter(_LETTERS[name], "rm" if name[0].isupper() else "it")
        if name in _OPERATORS:
            return f"<mo>{_OPERATORS[name]}</mo>"
        if name in _MARKS:
            return _mark(_MARKS[name])
        if name in _FUNCTIONS:
            return f"<mi>{name}</mi>" if self._tokens[-1] in ("(", r"\left", *_SCRIPTS) else f"<mi>{name}&thinsp;</mi>"
        if name in _SPACES:
            return f'<mspace width="{_SPACES[name]}em"></mspace>'
        if name in _FONTS:
            return self._atom(_FONTS[name])
        if name in _ACCENTS:
            return f'<mover accent="true">{self._atom(font)}<mo>{_ACCENTS[name]}</mo></mover>'
        if name == "frac":
            return f"<mfrac>{self._atom(font)}{self._atom(font)}</mfrac>"
        if name == "sqrt" and self._tokens[-1] != "[":
            return f"<msqrt>{self._atom(font)}</msqrt>"
        if name == "left":
            opening, inner = self._fence(), self.row(r"\right", font)
            return f"<mrow>{opening}{inner}{self._fence()}</mrow>"
        raise ValueError("an unknown command")

    def _fence(self) -> str:
        token = self._take()
        if token not in (*"()[]|", r"\langle", r"\rangle", r"\{", r"\}"):
            raise ValueError("not a bracket")
        return _mark(_MARKS.get(token[1:], token), stretchy=True)


def _character(character: str, font: str) -> str:
    if character in "0123456789.":
        return f"<mn>{character}</mn>"
    if character.isascii() and character.isalpha():
        return _letter(character, font)
    if character in "+-=<>,;:":
        return f"<mo>{html.escape(character).replace('-', '−')}</mo>"
    if character in "()[]|/!?*":
        return _mark(character.replace("*", "∗"))
    raise ValueError("a character with a meaning of its own in LaTeX")


def _mark(mark: str, stretchy: bool = False) -> str:
    return f'<mo stretchy="{str(stretchy).lower()}" lspace="0" rspace="0">{mark}</mo>'


def _letter(letter: str, font: str) -> str:
    if font == "cal" and "A" <= letter <= "Z":
        # Unicode had these script capitals before it had the mathematical alphabets.
        letter = unicodedata.lookup(f"{'' if letter in 'BEFHILMR' else 'MATHEMATICAL '}SCRIPT CAPITAL {letter}")
    elif font == "bf":
        return f'<mi mathvariant="normal" style="font-weight:bold">{letter}</mi>'
    return f'<mi mathvariant="normal">{letter}</mi>' if font == "rm" else f"<mi>{letter}</mi>"
