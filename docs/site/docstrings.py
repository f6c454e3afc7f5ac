"""Our docstrings are plain text, written for `help()`. This turns them into Markdown for the site."""

import re
from collections.abc import Iterator
from typing import Any

import griffe

ARGUMENTS = re.compile(r"^(\w+(?:, \w+)*): ", re.MULTILINE)
ENTRY = re.compile(ARGUMENTS.pattern + r"(.*(?:\n .*)*)", re.MULTILINE)
CODE_OR_MARKUP = re.compile(r"(`[^`]*`)|([\[*])")


def as_markdown(paragraph: str) -> str:
    if paragraph.startswith(">>>"):
        return f"```pycon\n{paragraph}\n```"
    paragraph = CODE_OR_MARKUP.sub(lambda found: found[1] or f"\\{found[2]}", paragraph)
    if ARGUMENTS.match(paragraph):
        return ARGUMENTS.sub(r"- **`\1`**: ", paragraph)
    return paragraph


def describe_fields(cls: griffe.Class) -> None:
    """Move each line `name: text` of a class's docstring to that field."""
    if not cls.docstring:
        return
    paragraphs = []
    for paragraph in cls.docstring.value.split("\n\n"):
        entries = list(ENTRY.finditer(paragraph))
        names = [name for entry in entries for name in entry[1].split(", ")]
        if not ARGUMENTS.match(paragraph) or any(name not in cls.members for name in names):
            paragraphs.append(paragraph)
            continue
        for entry in entries:
            for name in entry[1].split(", "):
                label = f"`{entry[1]}`: " if name != entry[1] else ""
                text = label + " ".join(entry[2].split())
                cls[name].docstring = griffe.Docstring(text[0].upper() + text[1:], parent=cls[name])
    cls.docstring.value = "\n\n".join(paragraphs)


def contents(owner: griffe.Object) -> Iterator[griffe.Object]:
    for member in owner.members.values():
        if isinstance(member, griffe.Object):
            yield member
            yield from contents(member)


class PlainDocstrings(griffe.Extension):
    def on_package(self, *, pkg: griffe.Module, **_: Any) -> None:
        objects = list(contents(pkg))
        classes = [obj for obj in objects if isinstance(obj, griffe.Class)]
        for cls in classes:
            describe_fields(cls)
        for obj in objects:
            if obj.docstring:
                obj.docstring.value = "\n\n".join(map(as_markdown, obj.docstring.value.split("\n\n")))
        # A field such as `kind` is declared again to give it a default, and keeps its description.
        for cls in classes:
            for base in cls.mro():
                for name in cls.members.keys() & base.members.keys():
                    cls[name].docstring = cls[name].docstring or base[name].docstring
