"""A method's scores at all its cohort sizes."""

from dataclasses import replace

from scorenorm.backends.embedded import Embedded, load_raw
from scorenorm.norms.apply import apply_method, apply_together
from scorenorm.norms.catalogue import METHODS
from scorenorm.norms.needs import Need
from scorenorm.norms.normalised import save_normalised, save_together
from scorenorm.norms.phonetic import phonetic_scores
from scorenorm.norms.plugin_input import PluginInput
from scorenorm.norms.sizes import resolve_sizes, warn_if_few
from scorenorm.protocols.trials import Trials
from scorenorm.scores import RawScores
from scorenorm.store.artifact import Artifact, ArtifactWriter

Sizes = list[int] | str


def normalise(
    out: ArtifactWriter, *, raw: Artifact, task: str, method: str, sizes: Sizes | None
) -> None:
    if task != "prompted":
        scores = _needed_by([method], raw, task)
        save_normalised(out, method, apply_method(scores, task, method, sizes or []))
        return
    resolved = []
    if sizes is not None:
        members, decisions = raw.json("cohort_size"), len(raw.array("label"))
        resolved = resolve_sizes(
            METHODS[task][method], sizes, available=members, decisions=decisions
        )
        warn_if_few(members)
    save_normalised(out, method, phonetic_scores(raw, method, resolved))


def normalise_together(
    out: ArtifactWriter, *, raw: Artifact, task: str, methods: list[str], sizes: Sizes
) -> None:
    save_together(
        out, methods, apply_together(_needed_by(methods, raw, task), task, methods, sizes)
    )


def _needed_by(names: list[str], raw: Artifact, task: str) -> RawScores:
    methods = [METHODS[task][name] for name in names]
    load = load_raw if any(method.uses_cohort for method in methods) else RawScores.load
    return load(raw, with_watchlist=any(Need.WATCHLIST in method.needs for method in methods))


def run_plugin(
    out: ArtifactWriter,
    *,
    raw: Artifact,
    protocol: Artifact,
    task: str,
    method: str,
    sizes: Sizes | None,
) -> None:
    trials, scores = Trials.load(protocol), RawScores.load(raw)
    if embedded := Embedded.load(raw) if "embedded/vectors" in raw else None:
        scores = replace(scores, cohort=embedded.cohort)
    given = PluginInput(**vars(scores), sides=(trials.models, trials.tests), embedded=embedded)
    save_normalised(out, method, apply_method(given, task, method, sizes or []))
