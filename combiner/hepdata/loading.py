"""All that the import asks of the model layer."""

import tempfile
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from combiner.atomic import write_output
from combiner.errors import InputError
from combiner.expressions.scope import BUILT_IN
from combiner.files.catalogue import Catalogue
from combiner.model.build import build_model, build_theory
from combiner.model.options import Options
from combiner.notices import Notice


def names_from(parameterisations: Iterable[str], catalogue: Catalogue) -> set[str]:
    """The names that a theory can use without declaring them."""
    known = set(BUILT_IN)
    for name in parameterisations:
        scope = build_theory(name, catalogue)[1].scope
        known.update(scope.parameters, scope.aliases, scope.shared, scope.group_names)
    return known


def load_warnings(text: str, target: Path, catalogue: Catalogue) -> list[Notice]:
    """Load the text from beside its target, so that a file that would be refused is never written."""
    with tempfile.NamedTemporaryFile(dir=target.parent, prefix=".", suffix=".yaml") as trial:
        write_output(trial.name, text)
        try:
            model = build_model([trial.name], Options(), catalogue)
        except InputError as error:
            problems = [replace(p, where=None) if p.where and p.where.file == trial.name else p for p in error.problems]
            raise InputError(*problems) from None
    return [Notice(warning.code, warning.replace(trial.name, str(target))) for warning in model.warnings]
