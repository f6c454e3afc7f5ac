"""The JSON Schema for editors, generated from the models that validate the files."""

from typing import Any

from pydantic.json_schema import GenerateJsonSchema, models_json_schema

from combiner.inputs.schema import FORMAT, SCHEMAS

_TABLES = {"type": ["object", "null"], "additionalProperties": {"type": ["string", "array", "object"]}}


class _ForTypedYaml(GenerateJsonSchema):
    """Our reader keeps every scalar as text, but an editor's takes `2110.02350` for a number and `yes` for true."""

    def str_schema(self, schema: Any) -> dict[str, Any]:
        return {"type": ["string", "number", "boolean"]}

    def literal_schema(self, schema: Any) -> dict[str, Any]:
        typed = {str(FORMAT): FORMAT, "yes": True, "no": False}
        return {"enum": [*schema["expected"], *(typed[text] for text in schema["expected"] if text in typed)]}

    def default_schema(self, schema: Any) -> dict[str, Any]:
        """A key left empty counts as absent."""
        return _or_empty(self.generate_inner(schema["schema"]))

    def model_schema(self, schema: Any) -> dict[str, Any]:
        generated = super().model_schema(schema)
        return generated if generated.get("required") else _or_empty(generated)

    def list_schema(self, schema: Any) -> dict[str, Any]:
        """An item that is itself a list or an entry may be repeated by `for i in 1..8: item`."""
        generated = super().list_schema(schema)
        item = generated["items"]
        if item.get("type") == "array" or "$ref" in item:
            repeated = {"type": "object", "propertyNames": {"pattern": "^for "}, "minProperties": 1, "maxProperties": 1}
            generated["items"] = {"anyOf": [item, repeated]}
        return generated

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def _or_empty(schema: dict[str, Any]) -> dict[str, Any]:
    if isinstance(schema.get("type"), str):
        return schema | {"type": [schema["type"], "null"]}
    return schema


def _with_subscripts(schema: Any) -> Any:
    """Wherever text must follow a pattern, as a number must, it may instead be an index or the cell of a table."""
    if isinstance(schema, list):
        return [_with_subscripts(part) for part in schema]
    if not isinstance(schema, dict):
        return schema
    widened = {key: part if key == "propertyNames" else _with_subscripts(part) for key, part in schema.items()}
    if isinstance(schema.get("pattern"), str):
        widened["pattern"] += r"|\[.+\]"
    return widened


def editor_schema(report_entry: dict[str, Any]) -> dict[str, Any]:
    """One schema for all three kinds of file, which their keys tell apart."""
    _, shared = models_json_schema(
        [(model, "validation") for model in SCHEMAS.values()], schema_generator=_ForTypedYaml
    )
    for model in SCHEMAS.values():  # tables are used up before a declaration is validated
        shared["$defs"][model.__name__]["properties"]["tables"] = _TABLES
    shared["$defs"]["CombinationDeclaration"]["properties"]["report"]["additionalProperties"] = report_entry
    kinds = {kind: {"$ref": f"#/$defs/{model.__name__}"} for kind, model in SCHEMAS.items()}
    return {
        "$schema": GenerateJsonSchema.schema_dialect,
        "title": f"A combiner measurement, combination or parameterisation (format {FORMAT})",
        "type": "object",
        "if": {"required": ["observables"]},
        "then": kinds["measurement"],
        "else": {
            "if": {"anyOf": [{"required": ["measurements"]}, {"required": ["include"]}]},
            "then": kinds["combination"],
            "else": kinds["parameterisation"],
        },
        **_with_subscripts(shared),
    }
