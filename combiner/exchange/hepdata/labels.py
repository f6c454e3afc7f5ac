"""What the label of an error says about it. Labels are in the form that `as_name` gives them."""

import re
from collections.abc import Sequence

_TOTAL = re.compile(
    r"(^|_)((sub)?tot(al)?(err|unc|sys)?[a-z]?|total[a-z]+|sum|combined|overall|quadrature)(_|$)|plus_sys"
)
_GENERAL_WORD = re.compile(r"(sub)?tot.*|sum|combined|overall|quadrature|(err|unc|stat|sys|exp).*|plus|in|of|[0-9]*")
_SYSTEMATIC = re.compile(r"sys(t(ematics?)?)?(_(err(ors?)?|unc[a-z]*))?")
_EXTERNAL = re.compile(r"lumi|theo|model|norm|scale|pdf|beam|extern")
_DETECTOR = re.compile(r"(^|_)(bkg|backg|je[sr]|trig|eff|track|pid|unfold|mc)")
_UNCORRELATED = re.compile(r"(^|_)(un_?cor|(non|not)_?cor|point_to_point|ptp|bin_(to|by)_bin)")
_NORMALISATION = re.compile(r"(^|_)(lumi|norm(_|$|ali[sz]ation))")
_COMMON = re.compile(r"(^|_)(cor(r|rel[a-z]*)?|common|global|overall|scale|pol(ari[sz]ation)?|b[rf]|branching)(_|$)")


def is_statistical(source: str) -> bool:
    return bool(re.search(r"(^|_)stat", source)) and not re.search(r"stat[a-z]*_(plus_|and_)?sys", source)


def is_all_systematics(source: str) -> bool:
    return bool(_SYSTEMATIC.fullmatch(source))


def is_external(source: str) -> bool:
    """Whether papers quote such an error beside their total about as often as inside it."""
    return bool(_EXTERNAL.search(source))


def names_a_cause(source: str) -> bool:
    """Whether a label is that of a usual single cause, which is no sum of other causes."""
    return is_statistical(source) or is_external(source) or bool(_DETECTOR.search(source))


def says_total(source: str) -> bool:
    """Whether a label is like `total` or `sys_tot`."""
    return bool(_TOTAL.search(source)) and not source.startswith("rest_of_")


def subjects_of(source: str) -> list[str]:
    """The words that say what an error is about, as `jes` in `total_jes_error`."""
    return [word for word in source.split("_") if not _GENERAL_WORD.fullmatch(word)]


def is_named_after(part: str, source: str) -> bool:
    """As `sys_jes` is after `sys`. A number only tells equal labels apart."""
    return part.startswith(source) and bool(subjects_of(part.removeprefix(source)))


def possible_parts(source: str, others: Sequence[str]) -> list[str]:
    """A systematic error does not include the statistical one, nor the other way round."""
    others = [other for other in others if other != source]
    if is_statistical(source):
        return list(filter(is_statistical, others))
    return [other for other in others if not ("sys" in source and "stat" not in source and other.startswith("stat"))]


def covered_by(total: str, others: Sequence[str]) -> list[str]:
    """The errors that the label of a total would include."""
    subjects = subjects_of(total)
    parts = [other for other in possible_parts(total, others) if not says_total(other)]
    return [part for part in parts if not subjects or any(subject in part for subject in subjects)]


def says_uncorrelated(source: str) -> bool:
    return is_statistical(source) or bool(_UNCORRELATED.search(source))


def says_normalisation(source: str) -> bool:
    return bool(_NORMALISATION.search(source))


def suggests_correlation(source: str) -> bool:
    return says_normalisation(source) or bool(_COMMON.search(source))
