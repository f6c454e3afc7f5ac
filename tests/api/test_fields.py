"""The API reference and `help()` describe a field on a line of its class's docstring that starts with its name."""

import dataclasses
import inspect
import re

import combiner


def test_every_field_of_a_public_class_is_described():
    missing = []
    for kind in (getattr(combiner, name) for name in combiner.__all__):
        if dataclasses.is_dataclass(kind):
            text = "\n".join(inspect.getdoc(base) or "" for base in kind.__mro__)
            described = ", ".join(re.findall(r"^(\w+(?:, \w+)*): ", text, re.MULTILINE)).split(", ")
            missing += [(kind.__name__, own.name) for own in dataclasses.fields(kind) if own.name not in described]
    assert missing == []
