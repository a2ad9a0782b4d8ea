"""What a bundle of format 1 lacks, made from what it has."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from scorenorm.calibration.bounds import LlrBounds
from scorenorm.recogniser.bundle import Bundle, Test
from scorenorm.recogniser.sample import Origin, SampleLabels, spread_over
from scorenorm.recogniser.sample_scores import MOST_TRIED
from scorenorm.store.artifact import Artifact


def from_format_1(stored: Artifact, parts: Mapping[str, Any]) -> Bundle:
    """`parts` are the fields that both formats store alike. No model's score changes."""
    speakers, unknown, model_speakers, margin = (
        stored.array(f"labels/{name}")
        for name in ("speakers", "unknown", "model_speakers", "margin")
    )
    tests, models = len(speakers), len(model_speakers)
    labels = SampleLabels(
        speakers=speakers,
        unknown=unknown,
        conditions=np.full(tests, ""),
        origins=np.full(tests, Origin.BENCHMARK.value),
        folds=np.full(tests, -1),
        model_speakers=model_speakers,
        model_samples=np.ones(models, int),
        margin=margin.item(),
    )
    if tests:
        bounds = LlrBounds.of_counts((~unknown).sum() or models, unknown.sum())
    else:  # the trials were not counted, but each model had one, and the threshold needed some
        bounds = LlrBounds.of_counts(*[max(models, 1 / parts["false_alarm_rate"])] * 2)
    bundle = Bundle.uncorrected(**parts, labels=labels, bounds=bounds, miss_rate=np.nan)
    return bundle if tests else _with_models_as_sample(bundle)


def _with_models_as_sample(bundle: Bundle) -> Bundle:
    """A verification bundle kept no tests, but a model that is a vector can stand in for one."""
    models = spread_over(np.arange(len(bundle.speakers)), MOST_TRIED)
    own, typical = bundle.measures.of_models[models], bundle.measures.typical[1]
    tests = []
    for model, measures in zip(models.tolist(), np.where(np.isnan(own), typical, own), strict=True):
        calls = {name: each.scorer.model_call(model) for name, each in bundle.systems.items()}
        if None in calls.values():
            return bundle
        tests.append(Test(calls, measures))  # type: ignore[arg-type]
    speakers = bundle.labels.model_speakers[models].tolist()
    grown = bundle.with_tests(tests, speakers, "", Origin.BENCHMARK)
    # As unknown tests they count no misses, since each model would be found by its own vector.
    return replace(grown, labels=replace(grown.labels, unknown=np.ones(len(tests), bool)))
