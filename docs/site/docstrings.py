"""Our docstrings are plain text, written for `help()`. This turns their arguments and examples into Markdown."""

import re
from typing import Any

import griffe

ARGUMENTS = re.compile(r"^(\w+(?:, \w+)*): ", re.MULTILINE)
CODE_OR_MARKUP = re.compile(r"(`[^`]*`)|([\[*])")


def as_markdown(paragraph: str) -> str:
    if paragraph.startswith(">>>"):
        return f"```pycon\n{paragraph}\n```"
    paragraph = CODE_OR_MARKUP.sub(lambda found: found[1] or f"\\{found[2]}", paragraph)
    if ARGUMENTS.match(paragraph):
        return ARGUMENTS.sub(r"- **`\1`**: ", paragraph)
    return paragraph


class PlainDocstrings(griffe.Extension):
    def on_instance(self, *, obj: griffe.Object, **_: Any) -> None:
        if obj.docstring:
            obj.docstring.value = "\n\n".join(map(as_markdown, obj.docstring.value.split("\n\n")))
