"""Check a whole config, before any job starts."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

from scorenorm.errors import likely_meant
from scorenorm.pipeline.config.check_conditions import check_usable
from scorenorm.pipeline.config.check_experiment import CheckedExperiment, check_experiment
from scorenorm.pipeline.config.corpus import AnyCorpus, corpus_class
from scorenorm.pipeline.config.experiment import TopLevel
from scorenorm.pipeline.config.problems import ConfigError, Keys, under, validated
from scorenorm.pipeline.config.unlabelled import completed

MAX_DEPTH = 12
MAX_VALUES = 100_000
_CASELESS = {"format", "type", "layout", "adaptation", "objective", "speaker_labels"}


@dataclass(frozen=True)
class Config:
    results: Path
    seed: int
    shards: int | None  # None follows the amount of speech
    corpora: dict[str, AnyCorpus]
    experiments: dict[str, CheckedExperiment]

    def resolved(self) -> dict[str, Any]:
        """Every setting that decides a result, defaults included."""
        return {
            "seed": self.seed,
            "corpora": {name: corpus.model_dump() for name, corpus in self.corpora.items()},
            "experiments": {name: each.resolved() for name, each in self.experiments.items()},
        }


def check_config(given: Mapping[str, Any]) -> Config:
    top = validated(TopLevel, _normalised(given, (), count()), ())
    results = Path(os.path.expanduser(top.results))
    if results.exists() and not results.is_dir():
        raise ConfigError(("results",), f"{results} is a file. Name a folder.")
    if set(top.results) & set("{}<>"):
        raise ConfigError(("results",), "Snakemake reads { } < > in a path. Name another folder.")
    experiments = {}
    for name in sorted(top.experiments):
        place = "experiments", name
        whole = completed(top.experiments[name], place, top.experiments)
        experiments[name] = check_experiment(whole, place, top.corpora.keys())
    _check_tuning(experiments)
    corpora = {}
    for name in sorted(top.corpora):
        with under("corpora", name):
            corpora[name] = validated(
                corpus_class(top.corpora[name]), top.corpora[name], ("corpora", name)
            )
    for settings in (each.settings for each in experiments.values()):
        if settings.corpus:
            keys = "corpora", settings.corpus, "degrade"
            check_usable(corpora[settings.corpus].degrade, settings, keys)
    return Config(results, top.seed, top.shards, corpora, experiments)


def _normalised(value: Any, keys: Keys, counter: Iterator[int]) -> Any:
    """Turn keys into strings, lower-case the keywords, and drop empty keys to get defaults."""
    if len(keys) > MAX_DEPTH or next(counter) > MAX_VALUES:
        raise ConfigError(
            keys[:3],
            f"the config is nested over {MAX_DEPTH} deep or holds over {MAX_VALUES:,} "
            "values. Look for a YAML alias that repeats itself.",
        )
    if isinstance(value, Mapping):
        return {
            str(key): _normalised(item, (*keys, str(key)), counter)
            for key, item in value.items()
            if item is not None or (keys and keys[-1] in ("corpora", "experiments", "systems"))
        }
    if isinstance(value, list | tuple):
        return [_normalised(item, (*keys, keys[-1]), counter) for item in value]
    return value.lower() if isinstance(value, str) and keys[-1] in _CASELESS else value


def _check_tuning(experiments: dict[str, CheckedExperiment]) -> None:
    for name, experiment in experiments.items():
        other = experiment.settings.tune_on
        keys = ("experiments", name, "tune_on")
        if other is None:
            continue
        if other == name:
            raise ConfigError(keys, "an experiment cannot be tuned on itself. Remove the key.")
        if other not in experiments:
            hint = likely_meant(other, experiments.keys() - {name})
            raise ConfigError(keys, f"there is no experiment `{other}`. {hint}")
        if experiments[other].settings.task != experiment.settings.task:
            raise ConfigError(keys, f"`{other}` has another task. Name one with the same task.")
