"""Config errors, each reported with its key."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from scorenorm.errors import ScorenormError, likely_meant

Keys = tuple[str, ...]
Model = TypeVar("Model", bound=BaseModel)


class ConfigError(ScorenormError):
    def __init__(self, keys: Keys, problem: str) -> None:
        super().__init__(f"{'.'.join(keys) or 'config'}: {problem}")
        self.keys = keys


@contextmanager
def under(*keys: str) -> Iterator[None]:
    """Report any ValueError raised inside as an error of the config key `keys`."""
    try:
        yield
    except ConfigError:
        raise
    except ValueError as error:
        raise ConfigError(keys, str(error)) from error


def validated(model: type[Model], given: Mapping[str, Any], keys: Keys) -> Model:
    try:
        return model.model_validate(given)
    except ValidationError as error:
        # A misspelt key also shows as a missing one, and is the better thing to report.
        first = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
        place = tuple(part for part in first["loc"] if isinstance(part, str))
        raise ConfigError(keys + place, _in_words(first, model, place)) from None


def _in_words(fault: ErrorDetails, model: type[BaseModel], place: Keys) -> str:
    match fault["type"]:
        case "extra_forbidden":
            for key in place[:-1]:
                nested = model.model_fields[key].annotation
                if isinstance(nested, type) and issubclass(nested, BaseModel):
                    model = nested
            return f"unknown key. {likely_meant(place[-1], model.model_fields)}"
        case "missing":
            return "this key is required. Add it."
        case "value_error":
            return str(fault["ctx"]["error"])
        case "too_short" | "string_too_short":
            return "this is empty. Fill it in."
        case "dict_type" | "model_type":
            return f"expected `key: value` lines indented under it, not {_brief(fault['input'])}."
    return f"{fault['msg'].replace('Input should', 'it should')}, not {_brief(fault['input'])}."


def _brief(value: object) -> str:
    if isinstance(value, list | dict):
        return "a list" if isinstance(value, list) else "a mapping"
    return "an empty value" if value is None else repr(value)[:80]
