"""The JSON Schema for editors, generated from the models that validate the files."""

from typing import Any

from pydantic.json_schema import GenerateJsonSchema, models_json_schema

from combiner.declarations.schema import FORMAT, SCHEMAS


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

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def _or_empty(schema: dict[str, Any]) -> dict[str, Any]:
    if isinstance(schema.get("type"), str):
        return schema | {"type": [schema["type"], "null"]}
    return schema


def editor_schema() -> dict[str, Any]:
    """One schema for all three kinds of file, which their keys tell apart."""
    _, shared = models_json_schema(
        [(model, "validation") for model in SCHEMAS.values()], schema_generator=_ForTypedYaml
    )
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
        **shared,
    }
