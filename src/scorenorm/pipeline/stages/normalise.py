"""The scores of one method, or of several, at all their cohort sizes."""

from dataclasses import replace
from itertools import chain

from scorenorm.backends.embedded import Embedded
from scorenorm.corpora.manifest import grouped
from scorenorm.errors import warn
from scorenorm.norms.apply import fit_method, sweep
from scorenorm.norms.catalogue import find_method
from scorenorm.norms.matched import matched_cohorts
from scorenorm.norms.method import Method
from scorenorm.norms.needs import Need
from scorenorm.norms.normalised import save_together
from scorenorm.norms.plugin_input import described
from scorenorm.norms.sizes import Sizes, UnreachableSizeError
from scorenorm.protocols.heard import as_heard
from scorenorm.protocols.trials import Trials
from scorenorm.scores import RawScores
from scorenorm.store.artifact import Artifact, ArtifactWriter


def normalise(
    out: ArtifactWriter,
    *,
    raw: Artifact,
    task: str,
    methods: list[str],
    sizes: Sizes | None,
    protocol: Artifact | None = None,
) -> None:
    """A plug-in also needs the `protocol`."""
    found = [find_method(task, name) for name in methods]
    with_watchlist = bool(protocol) or any(Need.WATCHLIST in method.needs for method in found)
    scores = RawScores.load(raw, with_watchlist=with_watchlist)
    embedded = None
    if "embedded/vectors" in raw and (protocol or any(each.pool == "cohort" for each in found)):
        embedded = Embedded.load(raw)
        scores = replace(scores, cohort=embedded.cohort)
    if protocol:
        trials = as_heard(Trials.load(protocol), raw)
        scores = described(scores, trials.models, trials.tests, embedded)
    matched = matched_cohorts(scores, embedded)
    fits, by_group, unreachable = [], [], {}
    for method in found:
        try:
            if matched and matched.serves(method):
                by_group.append((method, matched.sizes(method, sizes or [])))
            else:
                fits += fit_method(scores, method, sizes or [])
        except UnreachableSizeError as error:
            warn(f"`{method.name}` has no scores. {error}")
            unreachable[method.name] = error.available, str(error)
    if unreachable:
        out.json("unreachable", unreachable)
    passes = [sweep(scores, each) for each in grouped(fits, _pass_of).values()]
    if matched:
        passes += map(matched.sweep, grouped(by_group, lambda each: _pass_of(each[0])).values())
    save_together(out, methods, chain.from_iterable(passes))


def _pass_of(method: Method) -> str:
    return method.shared_pass or method.name
