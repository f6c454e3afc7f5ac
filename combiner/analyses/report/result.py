"""The result of a report."""

import os
from dataclasses import dataclass, field
from typing import Any

from combiner.analyses.results import Result
from combiner.atomic import write_output
from combiner.render.blocks import Table, TextBlock


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Report(Result):
    """One self-contained web page on a combination.

    variable: that of the first scan in one variable, whose result heads the page. It is empty if there is none.
    command: the command that makes this report.
    results: the JSON of each entry's result.
    html: the page.
    entries: what became of each entry: `fitted`, `drawn` from a result at hand, `unchanged`, `left out` or `failed`.
    files: with a folder, the names of each entry's files in it.
    """

    kind: str = "report"
    variable: str
    command: str
    results: dict[str, dict[str, Any]]
    html: str
    entries: dict[str, str] = field(default_factory=dict)
    files: dict[str, tuple[str, ...]] = field(default_factory=dict)

    def _text(self) -> list[TextBlock]:
        if not self.files:
            subject = f" on {self.variable}" if self.variable else ""
            return [f"{self.title}\nThe report{subject} contains: {', '.join(self.results)}"]
        rows = [[name, state, ", ".join(self.files.get(name, ()))] for name, state in self.entries.items()]
        return [self.title, Table(["entry", "state", "files"], rows, "lll")]

    def write(self, path: str | os.PathLike[str]) -> None:
        """Write the page. `save` writes JSON, as for every result. Raises `InputError` if the file cannot be written.

        >>> mass = {"mass": {"value": "125.1 ± 0.2", "theory": "m"}}
        >>> combiner.load(combiner.Measurement("mine", parameters={"m": {}}, observables=mass)).report().write("m.html")
        """
        write_output(path, self.html)
