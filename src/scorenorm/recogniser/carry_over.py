"""Enrol one bundle's newcomers in another, which may have another model."""

from collections import Counter
from collections.abc import Mapping

from scorenorm.errors import ScorenormError, a_few, warn
from scorenorm.formats.names import canonical
from scorenorm.recogniser.batch import readable
from scorenorm.recogniser.bundle import Bundle
from scorenorm.recogniser.enrolment import RefusedError, read_enrolment, with_speakers
from scorenorm.recogniser.origins import Enrolment
from scorenorm.recogniser.systems import BundleInput

Vectors = Mapping[str, BundleInput | ScorenormError]


def carried_over(
    new: Bundle, old: Bundle, vectors: Vectors, *, force: bool = False
) -> tuple[Bundle, dict[str, str]]:
    """The new bundle, and the reason for each who is not in it. `vectors` are by their ids.

    Those who are in it already are left as they are, so it can be run again.
    """
    present, read, lost = set(map(canonical, new.speakers)), {}, {}
    owners = Counter(id for own in old.enrolments.values() for id in {s.id for s in own.sources})
    vectors, partial = {id: each for id, each in vectors.items() if owners[id] == 1}, []
    for name in old.enrolments:
        try:
            if canonical(name) not in present:
                read[name], faults = _again(new, old, name, vectors, force)
                partial += [f"{name!r} lacks a sample: {fault}" for fault in faults]
            elif name not in new.enrolments:
                warn(f"{name!r} is in the new benchmark too, and keeps its model.")
        except ScorenormError as error:
            lost[name] = str(error)
    if partial:
        warn("\n".join(["Some are enrolled from part of their samples only.", *partial]))
    if others := [
        n for n in old.speakers if canonical(n) not in present and n not in old.enrolments
    ]:
        warn(
            f"The old bundle does not record the samples of {a_few(others, shown=20)}: they came "
            "from its benchmark, or from version 0.1.0. Enrol by name those who are still wanted."
        )
    while read:
        try:
            return with_speakers(new, read, exact_names=True), lost
        except RefusedError as error:
            lost[error.speaker] = str(error)
            del read[error.speaker]
    return new, lost


def _same_vectors(new: Bundle, old: Bundle) -> bool:
    """A `source` stands for a file's name, which a new model's vectors may have taken."""
    sources = {each.source for each in old.systems.values()}
    if new.hears_audio or any(each.source not in sources for each in new.systems.values()):
        return False
    changed = old.provenance["data"].items() - new.provenance["data"].items()
    lists = old.provenance["experiment_settings"].values()  # of trials and speakers
    return all(path in lists for path, _ in changed)


def _again(
    new: Bundle, old: Bundle, name: str, vectors: Vectors, force: bool
) -> tuple[Enrolment, list[str]]:
    """From the samples that can still be had, with the reason for each of the others."""
    enrolment, samples, sources, faults = old.enrolments[name], list[BundleInput](), [], []
    texts = []
    systems = {each.source: key for key, each in old.systems.items()}
    same_vectors = _same_vectors(new, old)
    for call, source in zip(enrolment.calls, enrolment.sources, strict=True):
        try:
            if source.id in vectors:
                samples.append(readable(vectors[source.id]))
            elif source.path and new.hears_audio:
                samples.append(source.recording())
            elif same_vectors and all(each.vector is not None for each in call.values()):
                samples.append({n: call[systems[e.source]].vector for n, e in new.systems.items()})  # type: ignore[misc]
            elif source.id:
                raise ScorenormError(
                    f"give the new vector of {source.id!r} with --vectors, unless someone else's "
                    "sample has that id too."
                )
            else:
                raise ScorenormError("a sample was not enrolled from a file.")
            sources.append(source)
            texts.append(next(iter(call.values())).text)
        except ScorenormError as error:
            faults.append(str(error))
    if not samples:
        raise ScorenormError(" ".join(dict.fromkeys(faults)))
    taken = {} if faults else enrolment.details  # which are of all the samples together
    details = {key: taken[key] for key in taken if key in ("condition", *new.measures.details)}
    details |= {"text": texts} if new.text else {}
    again = read_enrolment(new, name, samples, details, force=force or enrolment.forced)
    return again._replace(sources=sources), faults
