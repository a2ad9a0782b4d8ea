"""Plan a corpus: its manifest, and the shards of its features."""

import warnings
from dataclasses import dataclass, field, replace
from typing import Any

from scorenorm.audio.conditions import has_babble
from scorenorm.corpora.manifest import Utterance, grouped, shard_of
from scorenorm.corpora.readers import READERS
from scorenorm.corpora.survey import survey
from scorenorm.features.settings import Features
from scorenorm.formats.names import refuse_near_misses
from scorenorm.pipeline.config.check import Config
from scorenorm.pipeline.config.corpus import (
    AnyCorpus,
    DownloadedCorpus,
    GeneratedCorpus,
    LocalCorpus,
)
from scorenorm.pipeline.plan.shards import shard_count
from scorenorm.pipeline.plan.sounds import paths_of, plan_sounds
from scorenorm.store.digests import digest_of
from scorenorm.store.jobs import Job, Plan

DOWNLOADED_RATE = 16000
# These corpora number their speakers independently: the same id in two of them is two people.
_OWN_NUMBERING = {"an4", "librispeech", "speechocean762", "timit", "yoho"}
DOWNLOADED_MEGABYTES_PER_HOUR = 60


@dataclass(frozen=True)
class PlannedCorpus:
    """A corpus on disk is keyed by its content; a generated or downloaded one by its settings."""

    name: str
    settings: AnyCorpus
    manifest: Job
    lowest_rate: int
    hours: float  # an estimate, unless the corpus is on disk
    utterances: list[Utterance] | None  # None until the run has made them
    _views: dict[object, Any] = field(default_factory=dict)

    def names_speakers_as(self, other: "PlannedCorpus") -> bool:
        """Whether the same id in both may be one person."""
        formats = {self.settings.format, other.settings.format}
        return not (len(formats) == 2 and formats <= _OWN_NUMBERING)

    def view(self, *, transcripts: bool) -> str:
        """A digest of the manifest fields that a protocol depends on."""
        if self.utterances is None:
            return self.manifest.key
        if transcripts not in self._views:
            rows = self.utterances
            rows = rows if transcripts else [row._replace(text="", phones=()) for row in rows]
            self._views[transcripts] = digest_of(rows)
        return self._views[transcripts]

    def shard_views(self, shards: int) -> dict[int, str]:
        """A digest of each feature shard's audio. Shards known to be empty are left out."""
        if self.utterances is None:
            return dict.fromkeys(range(shards), self.manifest.key)
        if "shards" not in self._views:
            rows = grouped(self.utterances, lambda row: shard_of(row.path, shards))
            self._views["shards"] = {
                shard: digest_of(sorted({row.sound for row in rows[shard]}))
                for shard in sorted(rows)
            }
        return self._views["shards"]


def plan_corpus(plan: Plan, name: str, config: Config) -> PlannedCorpus:
    corpus = _plan_survey(plan, name, config)
    conditions = corpus.settings.degrade
    if not ((sounds := plan_sounds(plan, conditions)) or has_babble(conditions)):
        return corpus
    world, evaluated = None, []
    if has_babble(conditions):
        experiments = [each.settings for each in config.experiments.values()]
        users = [each for each in experiments if name in (each.corpus, each.world)]
        world = _plan_survey(plan, next(each.world for each in users if each.world), config)
        names = sorted({each.corpus for each in users if each.corpus})
        evaluated = [_plan_survey(plan, each, config) for each in names]
    job = plan.add(
        "manifest",
        "pipeline.stages.stress:draw_sounds",
        label=f"corpora.{name}.degrade",
        inputs={
            "manifest": corpus.manifest,
            "world": world.manifest if world else None,
            "evaluated": [each.manifest for each in evaluated],
        },
        views={
            "world": world and world.manifest.key,
            "evaluated": [e.manifest.key for e in evaluated],
        },
        params={"sounds": sounds, "seed": config.seed}
        | {"same_names": [world and world.names_speakers_as(each) for each in evaluated]},
        files=paths_of(sounds),
    )
    return replace(corpus, manifest=job, utterances=None)


def _plan_survey(plan: Plan, name: str, config: Config) -> PlannedCorpus:
    corpus, label = config.corpora[name], f"corpora.{name}"
    layout = corpus.layout if isinstance(corpus, GeneratedCorpus) else corpus.format
    settings: dict[str, Any] = {
        "format": layout,
        "subsets": [],
        "audio": None,
        "files_per_speaker": corpus.files_per_speaker,
        "skip_unreadable": corpus.skip_unreadable,
        "degrade": corpus.degrade,
        "seed": config.seed if corpus.degrade or corpus.files_per_speaker else 0,
    }
    sources: list[Job] = []
    utterances = planned = None
    edition = plan.code.digest("scorenorm.corpora.survey")
    cache = f"cache/audio-{digest_of([getattr(corpus, 'path', name), corpus.skip_unreadable])}.json"

    if isinstance(corpus, LocalCorpus):
        settings |= {"subsets": sorted(corpus.subsets), "audio": corpus.audio}
        settings["speaker_labels"] = corpus.speaker_labels
        folders = [corpus.path]
        files = plan.file_cache(cache, edition)
        with warnings.catch_warnings(action="ignore"):  # the job repeats them, and keeps them
            manifest = survey(folders, files, **settings)
        if not corpus.exact_names:
            refuse_near_misses({corpus.path: (row.speaker for row in manifest.utterances)})
        utterances, planned = manifest.utterances, digest_of([*vars(manifest).values()])
        rate = min(row.rate for row in utterances)
        hours = sum(row.seconds for row in utterances) / 3600
    else:
        if isinstance(corpus, DownloadedCorpus):
            sources, folders = _downloads(plan, corpus, label)
            settings["subsets"] = [] if corpus.format == "librispeech" else corpus.subsets
            rate = DOWNLOADED_RATE
            hours = sum(job.params["megabytes"] for job in sources) / DOWNLOADED_MEGABYTES_PER_HOUR
        else:
            rate, hours = corpus.rate, corpus.hours
            shards = config.shards or shard_count("synthesise", hours)
            recipe = corpus.recipe() | {"name": name, "seed": config.seed, "shards": shards}
            sources = [
                plan.add(
                    "synthesise",
                    "pipeline.stages.synthesise:synthesise",
                    label=label,
                    params=recipe | {"shard": shard},
                )
                for shard in range(shards)
            ]
            folders = [str(plan.folder_of(job)) for job in sources]
        # Readers are imported on demand, where the job's own key cannot see them.
        edition += plan.code.digest(f"scorenorm.corpora.{READERS[layout].module}")
    job = plan.add(
        "manifest",
        "pipeline.stages.manifest:write_manifest",
        label=label,
        inputs={"sources": sources},
        params={"folders": folders, "settings": settings, "planned": planned}
        | {"cache": cache, "edition": edition},
    )
    return PlannedCorpus(name, corpus, job, rate, hours, utterances)


def plan_features(
    plan: Plan, corpus: PlannedCorpus, settings: Features, *, rate: int, shards: int | None
) -> list[Job]:
    shards = shards or shard_count("features", corpus.hours)
    return [
        plan.add(
            "features",
            "pipeline.stages.features:extract_features",
            label=f"corpora.{corpus.name}",
            inputs={"manifest": corpus.manifest},
            views={"manifest": view},
            params={"shard": shard, "shards": shards, "settings": settings.model_dump()}
            | {"rate": rate},
        )
        for shard, view in corpus.shard_views(shards).items()
    ]


def plan_degraded_features(
    plan: Plan, corpus: PlannedCorpus, rows: Job, settings: Features, rate: int, shards: int | None
) -> list[Job]:
    """`rows` lists the part of `corpus` that one role uses, in simulated conditions."""
    shards = shards or shard_count("features", corpus.hours / 4)
    part = replace(corpus, manifest=rows, utterances=None)
    return plan_features(plan, part, settings, rate=rate, shards=shards)


def _downloads(plan: Plan, corpus: DownloadedCorpus, label: str) -> tuple[list[Job], list[str]]:
    from scorenorm.corpora.download import adopt_old_folder, archives, download_key

    jobs, folders = [], []
    for archive in archives(corpus.format, sorted(corpus.subsets), corpus.mirror):
        adopt_old_folder(archive, plan.store / "download")
        job = plan.add(
            "download",
            "pipeline.stages.download:download",
            label=label,
            params=archive._asdict(),
            key=download_key(archive),
        )
        jobs.append(job)
        folders.append(str(plan.folder_of(job) / archive.folder))
    return jobs, folders
