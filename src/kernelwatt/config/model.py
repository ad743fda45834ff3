"""Connect pydantic to the YAML loader, so that each key of a study or site is one model field.

The models are given the loader's values, so an error names its file, line and column. A field's
annotation says how to read it, and its docstring is its description in the JSON schema:

    repeats: Annotated[int, one(parsers.integer)] = 1
"""

from collections.abc import Callable
from typing import Annotated, Any, Self

import pydantic
from pydantic import GetPydanticSchema, PlainValidator, ValidationInfo, WithJsonSchema
from typing_extensions import TypeAliasType

from kernelwatt.api.errors import BadInput, describe_plugin_error
from kernelwatt.config.loader import Value

# These types only tell the JSON schema what a file may hold.
Scalar = TypeAliasType("Scalar", Annotated[Any, WithJsonSchema({"type": ["string", "number"]})])
Scalars = TypeAliasType("Scalars", Scalar | list[Scalar])


def read_with(read: Callable[[Value, ValidationInfo], Any], accepts: Any = Scalar) -> Any:
    """Annotate a field whose value is `read(value, info)`, and whose JSON schema is `accepts`.

    `info.data` holds the fields that are declared above this one.
    """

    def validate(value: Value, info: ValidationInfo) -> Any:
        try:
            return read(value, info)
        except (ValueError, AssertionError) as error:
            # A plugin may raise these. pydantic would collect them and go on to the next field.
            raise value.error(describe_plugin_error(error) or error) from error

    validated = Annotated[Any, PlainValidator(validate, json_schema_input_type=accepts)]
    return GetPydanticSchema(lambda _, handler: handler.generate_schema(validated))


def one(parser: Callable[[str], Any], accepts: Any = Scalar) -> Any:
    """Annotate a field that takes one value."""
    return read_with(lambda value, _: value.parse(parser), accepts)


def one_or_list(parser: Callable[[str], Any]) -> Any:
    """Annotate a list field that takes one value or a list of them. Duplicates are dropped."""
    return read_with(lambda value, _: value.parse_each(parser), Scalars)


Text = Annotated[str, one(str)]


class Model(pydantic.BaseModel, defer_build=True, use_attribute_docstrings=True):
    """A mapping in a YAML file. Validation raises BadInput at the first mistake."""

    _source: Value
    _values: dict[str, Value]

    @classmethod
    def yaml_keys(cls) -> list[str]:
        """Return the keys that the mapping may have."""
        return [field.alias or name for name, field in cls.model_fields.items()]

    @classmethod
    def read(
        cls, source: Value, values: dict[str, Value] | None = None, context: Any = None
    ) -> Self:
        """Validate the mapping `source`. If it also inherits keys, pass them all as `values`."""
        return cls.model_validate(source if values is None else (source, values), context=context)

    @pydantic.model_validator(mode="wrap")
    @classmethod
    def _from_yaml(cls, given: Any, validate: Callable[[Any], Self]) -> Self:
        source, values = (
            given if isinstance(given, tuple) else (given, given.mapping(cls.yaml_keys()))
        )
        for name, field in cls.model_fields.items():
            if field.is_required() and (key := field.alias or name) not in values:
                example = f", as in '{key}: {field.examples[0]}'" if field.examples else ""
                raise source.error(f"'{key}' is missing: add it{example}")
        model = validate(values)
        model._source, model._values = source, values
        return model

    @property
    def place(self) -> str:
        """The file, line and column at which the mapping starts."""
        return self._source.place

    def error(self, key: str, message: object) -> BadInput:
        """Return an error that points at this key's value, or at the mapping if it has none."""
        return self._values.get(key, self._source).error(message)
