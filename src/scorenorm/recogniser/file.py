"""A bundle on disk: an uncompressed zip of plain arrays and JSON, which `numpy.load` opens."""

import fcntl
import json
import os
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name

from scorenorm.calibration.bounds import LlrBounds
from scorenorm.calibration.calibrator import Calibrator
from scorenorm.calibration.threshold import Threshold
from scorenorm.calibration.voice_scale import VoiceScale
from scorenorm.errors import ScorenormError, warn
from scorenorm.norms.catalogue import load_normaliser
from scorenorm.norms.stack import load_fusion
from scorenorm.recogniser.bundle import Bundle
from scorenorm.recogniser.measures import Measures
from scorenorm.recogniser.migration import from_format_1
from scorenorm.recogniser.origins import load_enrolments, save_enrolments
from scorenorm.recogniser.plugins import supplied
from scorenorm.recogniser.reference import Reference
from scorenorm.recogniser.sample import SampleLabels
from scorenorm.recogniser.systems import BundledSystem, needs_of
from scorenorm.store.artifact import Artifact, ArtifactWriter, DamagedArtifactError
from scorenorm.store.atomic import atomic_private
from scorenorm.store.nested import NestedArtifact, NestedWriter
from scorenorm.systems.registry import SCORERS
from scorenorm.tasks.registry import TASKS
from scorenorm.voices.grouping import Grouping

BUNDLE_FORMAT = 2
_TEXT_CHECK = "scorenorm.recogniser.login:TextCheck"  # slow to import, and few bundles need it
_ARRAYS = ("miss_rate", "corrections", "handicaps")
_DESCRIBED = (
    "task",
    "method",
    "cohort_size",
    "false_alarm_rate",
    "speakers",
    "provenance",
    "edited",
)


def save_bundle(bundle: Bundle, path: Path) -> None:
    """The file is replaced whole or not at all. A new one is readable by its owner alone."""
    with atomic_private(path.resolve()) as file, zipfile.ZipFile(file, "w") as archive:
        out = ArtifactWriter(archive, path)
        out.json("format_version", BUNDLE_FORMAT)
        for place, system in enumerate(bundle.systems.values()):
            own = NestedWriter(out, f"systems/{place}")
            system.scorer.save(own)
            own.array("member_names", system.member_names)
            for number, normaliser in enumerate(system.normalisers):
                normaliser.save(own, f"normalisers/{number}")
        for name in (
            "fusion",
            "measures",
            "calibrator",
            "threshold",
            "labels",
            "bounds",
            "reference",
            "text",
            "grouping",
            "voice_scale",
        ):
            if fitted := getattr(bundle, name):
                fitted.save(out, name)
        for name in _ARRAYS:
            out.array(name, getattr(bundle, name))
        save_enrolments(out, bundle.enrolments)
        systems = [
            [name, each.type, each.source, len(each.normalisers), each.spread]
            for name, each in bundle.systems.items()
        ]
        described = {name: getattr(bundle, name) for name in _DESCRIBED}
        out.json("bundle", described | {"systems": systems})


def load_bundle(path: Path, plugins: Sequence[type] = ()) -> Bundle:
    """Reads all of the file, so that a later change to it cannot reach the bundle."""
    bundle = open_bundle(path)
    return replace(bundle, plugins=supplied(bundle.fusion, plugins))


def open_bundle(path: Path) -> Bundle:
    """To describe it or to take its enrolments: without its plug-ins it may not score."""
    try:
        with path.open("rb") as file:
            try:
                return _read(zipfile.ZipFile(file), path)
            except DamagedArtifactError as error:  # whose advice, to delete it, is not for bundles
                raise _damaged(path) from error
            except (ScorenormError, MemoryError):
                raise
            except Exception as error:  # damage can surface anywhere in zipfile or numpy
                raise _damaged(path) from error
    except OSError as error:
        raise ScorenormError(f"{path}: cannot be read ({error.strerror}).") from None


def _read(archive: zipfile.ZipFile, path: Path) -> Bundle:
    names = set(archive.namelist())
    if not names & {"format_version.json", "bundle.json"}:
        raise ScorenormError(f"{path} is not a bundle. Make one with `scorenorm bundle`.")
    if archive.testzip():
        raise _damaged(path)
    if (version := json.loads(archive.read("format_version.json"))) > BUNDLE_FORMAT:
        raise ScorenormError(
            f"{path}: saved in format {version} by a newer scorenorm; this one reads up to "
            f"format {BUNDLE_FORMAT}. Upgrade scorenorm."
        )
    stored = Artifact(path, BUNDLE_FORMAT)
    described = stored.json("bundle")
    fusion = load_fusion(stored, "fusion") if "fusion/inputs" in stored else None
    systems = {}
    for place, (name, kind, source, count, *spread) in enumerate(described["systems"]):
        own = NestedArtifact(stored, f"systems/{place}")
        normalisers = [
            load_normaliser(own, f"normalisers/{number}", described["task"])
            for number in range(count)
        ]
        scorer = resolve_name(SCORERS[kind]).load(own, needs_of(normalisers, fusion, name))
        systems[name] = BundledSystem(kind, source, scorer, normalisers, *spread)
        if version > 1:
            systems[name] = systems[name]._replace(member_names=own.array("member_names"))
    described["speakers"] = tuple(described["speakers"])
    parts = dict(
        **{name: described[name] for name in _DESCRIBED},
        systems=systems,
        measures=Measures.load(stored, "measures"),
        fusion=fusion,
        calibrator=Calibrator.load(stored, "calibrator"),
        threshold=Threshold.load(stored, "threshold"),
    )
    if version == 1:
        return from_format_1(stored, parts)
    parts |= {name: stored.array(name)[()] for name in _ARRAYS}
    has_text = TASKS[described["task"]].has_text
    return Bundle(
        **parts,
        labels=SampleLabels.load(stored, "labels"),
        bounds=LlrBounds.load(stored, "bounds"),
        enrolments=load_enrolments(stored),
        text=resolve_name(_TEXT_CHECK).load(stored, "text") if has_text else None,
        reference=Reference.load(stored, "reference") if "reference/rate" in stored else None,
        grouping=Grouping.load(stored, "grouping") if "grouping/cut" in stored else None,
        voice_scale=VoiceScale.load(stored, "voice_scale")
        if "voice_scale/tail" in stored
        else None,
    )


def _damaged(path: Path) -> ScorenormError:
    return ScorenormError(
        f"{path} is damaged, or is not a bundle. Restore it from a copy, or make it again with "
        "`scorenorm bundle`."
    )


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Wait until no other process is editing the file."""
    while True:
        with path.open("r+b") as file:  # NFS grants this lock only to a writer
            try:
                fcntl.flock(file, fcntl.LOCK_EX)
            except OSError:
                warn(f"{path}: this file system has no locks, so edit it from one place at a time.")
            # Saving replaces the file, so the one that was waited for may no longer be the bundle.
            if os.path.samestat(os.fstat(file.fileno()), path.stat()):
                yield
                return
