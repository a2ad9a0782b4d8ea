"""A corpus: on disk, downloaded or generated."""

import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field

from scorenorm.corpora.readers import READERS
from scorenorm.errors import likely_meant
from scorenorm.pipeline.config.synthetic import SyntheticCorpus
from scorenorm.settings import Count, ExistingPath, Section, Words

_DEGRADATION = r"(telephone|noise_-?\d+(\.\d+)?db)"


def _conditions(given: list[str]) -> list[str]:
    conditions = [condition.lower().replace(" ", "") for condition in given]
    for condition in conditions:
        if not re.fullmatch(rf"clean|{_DEGRADATION}(\+{_DEGRADATION})*", condition):
            raise ValueError(
                f"{condition!r} is not a condition. Write `clean`, `telephone`, `noise_10db` with "
                "any SNR, or `telephone+noise_10db`."
            )
    return sorted(conditions)


class Corpus(Section):
    files_per_speaker: Count | None = None
    skip_unreadable: bool = False
    degrade: Annotated[Words, AfterValidator(_conditions)] = Field(default_factory=list)


class LocalCorpus(Corpus):
    format: str
    path: ExistingPath
    subsets: Words = Field(default_factory=list)
    audio: ExistingPath | None = None
    download: Literal[False] = False


class DownloadedCorpus(Corpus):
    format: Literal["librispeech", "an4"]
    download: Literal[True]
    subsets: Words = Field(default_factory=list)
    mirror: str | None = None


class GeneratedCorpus(Corpus, SyntheticCorpus):
    pass


AnyCorpus = LocalCorpus | DownloadedCorpus | GeneratedCorpus


def corpus_class(given: dict[str, Any]) -> type[AnyCorpus]:
    """Which kind of corpus `given` describes."""
    formats = [*READERS, "synthetic"]
    if given.get("format") not in formats:
        if "format" not in given:
            raise ValueError(f"`format` is missing. Choose from: {', '.join(sorted(formats))}.")
        name = str(given["format"])
        raise ValueError(f"`{name}` is not a corpus format. {likely_meant(name, formats)}")
    if given["format"] == "synthetic":
        return GeneratedCorpus
    if str(given.get("download", False)).lower() in ("false", "no", "0"):
        return LocalCorpus
    if "path" in given:
        raise ValueError("it has both `path` and `download: true`. Remove one of them.")
    return DownloadedCorpus
