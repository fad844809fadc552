"""The two kinds of model: what users write, and what the farm reports."""

from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel


class Report(BaseModel):
    """camelCase on the wire, snake_case in Python."""

    model_config = ConfigDict(
        alias_generator=to_camel,
        validate_by_name=True,
        serialize_by_alias=True,
        use_attribute_docstrings=True,
        # Building every validator at import would cost each command a tenth of a second.
        defer_build=True,
    )


class Input(Report):
    """Written by users, so an unknown key is an error and a value may be a secret."""

    model_config = ConfigDict(extra="forbid", hide_input_in_errors=True)
