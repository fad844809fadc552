"""The two kinds of model: what users write, and what the farm reports."""

from functools import cache
from typing import Any

from pydantic import BaseModel, ConfigDict, model_validator
from pydantic.alias_generators import to_camel

from farm.model.problems import unknown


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

    model_config = ConfigDict(
        extra="forbid", hide_input_in_errors=True, coerce_numbers_to_str=True, allow_inf_nan=False
    )

    @classmethod
    def spelled_out(cls, data: Any) -> Any:
        """Turn a shorthand, such as `1280x720`, into keys and values."""
        return data

    @classmethod
    def given(cls, data: dict[Any, Any]) -> dict[str, Any]:
        """The keys that have a value, in camelCase. Raises ValueError for an unknown one."""
        keys = _keys(cls)
        if cls.model_config["extra"] == "forbid":
            for key in data:
                if key not in keys:
                    raise ValueError(unknown("key", str(key), set(keys.values())))
        return {keys.get(key, key): value for key, value in data.items() if value is not None}

    @model_validator(mode="before")
    @classmethod
    def _as_written(cls, data: Any) -> Any:
        data = cls.spelled_out(data)
        return cls.given(data) if isinstance(data, dict) else data


@cache
def _keys(model: type[Input]) -> dict[str, str]:
    aliases = {name: field.alias or to_camel(name) for name, field in model.model_fields.items()}
    return aliases | {alias: alias for alias in aliases.values()}
