"""What all sections of the config share."""

import os
import re
from typing import Annotated

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field


class Section(BaseModel):
    """One value per setting: sweeps are expanded before a section is validated."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        coerce_numbers_to_str=True,
        allow_inf_nan=False,
        defer_build=True,  # a run builds only the sections that it uses
    )


def existing_path(path: str) -> str:
    path = os.path.expanduser(path)
    if not os.path.exists(path):
        raise ValueError(
            f"{path} does not exist. Paths are relative to the working folder, {os.getcwd()}."
        )
    return os.path.normpath(path) if ".." not in path else path


def existing_file(path: str) -> str:
    if os.path.isdir(path):
        raise ValueError(f"{path} is a folder. Name a file in it.")
    return path


def words_of(text: str) -> list[str]:
    return [word for word in re.split(r"\s*[,;]\s*", text.strip()) if word]


def as_list(given: object) -> object:
    """Take `a, b` or a lone value where `[a, b]` is expected."""
    if isinstance(given, str):
        return words_of(given)
    return [given] if isinstance(given, int | float) else given


Words = Annotated[list[str], BeforeValidator(as_list)]
ExistingPath = Annotated[str, AfterValidator(existing_path)]
ExistingFile = Annotated[ExistingPath, AfterValidator(existing_file)]
Count = Annotated[int, Field(ge=1)]
Positive = Annotated[float, Field(gt=0)]
Probability = Annotated[float, Field(gt=0, lt=1)]
