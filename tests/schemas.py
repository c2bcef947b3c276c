"""Checking an answer against the published schema."""

import jsonschema

from doalg.shells.schema import schema

SCHEMA = schema()
ANSWERS = jsonschema.Draft202012Validator(SCHEMA)


def _fields(part):
    if "$ref" in part:
        return SCHEMA["$defs"][part["$ref"].rpartition("/")[2]]["properties"]
    return [name for choice in part["anyOf"] for name in _fields(choice)]


def conforming(answer):
    """The answer, once it is shown to fit the schema and to have no field that the schema lacks."""
    ANSWERS.validate(answer)
    assert answer.keys() <= {"id", "version", "op", "output", *_fields(SCHEMA["$defs"][answer["op"]])}
    return answer
