"""What tests of several folders share."""

from pathlib import Path

import combiner

ROOT = Path(__file__).resolve().parent.parent
FAULTS = ROOT / "tests" / "data" / "faults"
ONE_SIGMA, TWO_SIGMA = 0.6827, 0.9545


def model(write, parameters, *observables, name="m.yaml"):
    """Each observable is (theory, value, error)."""
    lines = [f"  o{i}: {{theory: '{t}', value: {v}, errors: {{e: {e}}}}}" for i, (t, v, e) in enumerate(observables)]
    return combiner.load(write(f"parameters: {parameters}\nobservables:\n" + "\n".join(lines), name))


def ends(pieces, cl=ONE_SIGMA):
    return [end for piece in pieces if piece.cl == cl for end in (piece.lower, piece.upper)]
