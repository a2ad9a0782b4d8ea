"""The corpus and protocol that `scorenorm compare --audio` makes of a folder of speakers."""

import math
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from scorenorm.audio.conditions import has_babble
from scorenorm.corpora.manifest import Utterance, grouped
from scorenorm.errors import ScorenormError
from scorenorm.tasks.registry import TASKS

CORPUS = "audio"
MAX_ENROLLED, MAX_UNKNOWN, MAX_COHORT = 500, 500, 2000
MAX_TRIALS = 5_000_000
MIN_COHORT = 3  # ZT-norm takes a deviation over each member's fellows
USUAL_STRESS = "telephone,noise_5db,reverb"


def add_audio(
    config: dict[str, Any], folder: Path, *, has_cohort: bool, stress: Sequence[str] = ()
) -> float:
    """Give the config's one experiment its speech and, unless it has lists, its protocol.

    Returns the seconds of audio.
    """
    from scorenorm.corpora.degrading import TALKERS
    from scorenorm.protocols.speech import without_copies

    if not folder.is_dir():
        raise ScorenormError(f"{folder} is not a folder. Give --audio the folder of speakers.")
    [experiment] = config["experiments"].values()
    corpus: dict[str, Any] = {"format": "folders", "path": str(folder)}
    if "exact_names" in experiment:
        corpus["exact_names"] = True
    config["corpora"], experiment["corpus"] = {CORPUS: corpus}, CORPUS
    listed = experiment.keys() & {"trials", "gallery"}
    open_set = TASKS[experiment["task"]].has_watchlist
    if not listed and (cap := _files_per_speaker(folder, open_set)):
        corpus["files_per_speaker"] = cap
    rows = _surveyed(config)
    seconds = sum(row.seconds for row in rows)
    if stress:
        experiment["stress"] = list(stress)
    if listed:
        return seconds
    speech = grouped(without_copies(rows)[0], lambda row: row.speaker).values()
    enrollable = sum(len({row.session for row in own}) > 1 for own in speech)
    talkers = TALKERS * has_babble(stress)
    protocol = divide(
        len(speech), enrollable, open_set=open_set, has_cohort=has_cohort, talkers=talkers
    )
    experiment["protocol"] = protocol
    if "cohort_speakers" in protocol or talkers:
        experiment["world"] = CORPUS
    if "cohort_speakers" in protocol and stress:
        experiment["augment"] = list(stress)
    parts = [f"{count:,} {key.removesuffix('_speakers')}" for key, count in protocol.items()]
    capped = f", up to {cap:,} files of each" if "files_per_speaker" in corpus else ""
    print(f"{folder}: {len(speech):,} speakers{capped}: {', '.join(parts)}.", file=sys.stderr)
    return seconds


def limit_cost(config: dict[str, Any], seconds: float, cores: str) -> None:
    """Sample the stressed speech of a folder with `seconds` of audio, and say what is to come."""
    from scorenorm.cli.audio_cost import Speech, expected_seconds
    from scorenorm.pipeline.config.check import check_config

    [experiment] = config["experiments"].values()
    speech, stress = Speech.of(check_config(config)), experiment.get("stress", [])
    lines = []
    if stress:
        cohort = ", and the cohort is used in them" if "augment" in experiment else ""
        lines.append(f"It is also tried in {', '.join(stress)}{cohort}.")
        if limit := speech.limit(stress, seconds):
            experiment["stress_seconds"] = limit
            lines.append(f"Each takes up to {limit} s of a model, and of a speaker's tests.")
    minutes = math.ceil(expected_seconds(check_config(config), speech, cores) / 60)
    lines.append(f"A first run takes about {minutes:,} minute{'s' * (minutes > 1)}.")
    print(*lines, *["To skip the conditions, add --stress none."] * bool(stress), file=sys.stderr)


def divide(
    speakers: int, enrollable: int, *, open_set: bool, has_cohort: bool, talkers: int = 0
) -> dict[str, int]:
    """How many speakers are enrolled, unknown, and set aside as the cohort.

    A protocol that sets a cohort aside keeps at least one more speaker as its world, besides the
    `talkers` for babble.
    """
    if enrollable < 2:
        raise ScorenormError(
            f"a speaker is enrolled on one session and tested on others, but only {enrollable} of "
            f"the {speakers:,} have two. Lay the folder out as speaker/session/file, or as "
            "speaker/file if each file is a session."
        )
    fewest, speakers = 3 if open_set else 2, speakers - talkers
    aside = max(speakers // (4 if open_set else 3), MIN_COHORT) + 1
    # An open set can do without: most of its methods use the other enrolled speakers.
    if has_cohort or (open_set and speakers < 3 * aside):
        aside = 0
    if speakers < fewest + aside:
        raise ScorenormError(
            f"the folder has {speakers + talkers} speakers, and {fewest + aside + talkers} are "
            "needed. Add speakers"
            + (", or give other speakers' vectors as --cohort." if aside else ".")
        )
    evaluated = speakers - aside
    enrolled = min(enrollable, (evaluated + 1) // 2 if open_set else evaluated, MAX_ENROLLED)
    protocol = {"enrolled": enrolled}
    if open_set:
        protocol["unknown"] = min(evaluated - enrolled, MAX_UNKNOWN)
    if aside:
        protocol["cohort_speakers"] = min(speakers - sum(protocol.values()) - 1, MAX_COHORT)
    return protocol


def _files_per_speaker(folder: Path, open_set: bool) -> int | None:
    """Every model meets every test, so a large folder is sampled."""
    from scorenorm.corpora.readers import read_corpus

    files = Counter(row.speaker for row in read_corpus("folders", folder).utterances)
    enrolled = min(len(files), MAX_ENROLLED)
    tested = [count for _, count in files.most_common(enrolled + MAX_UNKNOWN * open_set)]
    return MAX_TRIALS // (enrolled * len(tested)) if enrolled * sum(tested) > MAX_TRIALS else None


def _surveyed(config: dict[str, Any]) -> list[Utterance]:
    """The corpus as the run will see it. The run finds what this has read in the store's cache."""
    from scorenorm.pipeline.config.check import check_config
    from scorenorm.pipeline.plan.corpus import plan_corpus
    from scorenorm.store.jobs import Plan

    # The methods cannot be checked before there is a protocol.
    experiments = {name: each | {"methods": []} for name, each in config["experiments"].items()}
    checked = check_config(config | {"experiments": experiments})
    plan = Plan(checked.results / "store")
    try:
        return plan_corpus(plan, CORPUS, checked).utterances or []
    finally:
        plan.save_caches()
