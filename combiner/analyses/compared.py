"""Whether the result of another target may be drawn beside a combination's."""

from collections.abc import Sequence

from combiner.analyses.blind import check_comparable
from combiner.errors import InputError, input_error
from combiner.model.model import Model


def check_compared(model: Model, other: Model, variables: Sequence[str], subject: str) -> None:
    """Both must have the same blinding, and each variable the same name and unit. `subject` names the other."""
    check_comparable((each.blind_tags, each.columns) for each in (model, other))
    for text in variables:
        ours = model.quantity(text)
        try:
            theirs = other.quantity(text)
        except InputError as error:
            problem = error.problems[0]
            raise input_error(f"{subject}: {problem.cause}", problem.remedy) from None
        if (theirs.name, theirs.unit) != (ours.name, ours.unit):
            raise input_error(
                f"{subject}: {text} has another name or unit there", "Give it the same name and unit in both"
            )
