"""One method's scores at all its cohort sizes."""

from scorenorm.backends.embedded import load_raw
from scorenorm.norms.apply import apply_method
from scorenorm.norms.catalogue import METHODS
from scorenorm.norms.normalised import save_normalised
from scorenorm.norms.phonetic import phonetic_scores
from scorenorm.norms.plugin import is_plugin
from scorenorm.norms.sizes import resolve_sizes
from scorenorm.store.artifact import Artifact, ArtifactWriter


def normalise(
    out: ArtifactWriter, *, raw: Artifact, task: str, method: str, sizes: list[int] | str | None
) -> None:
    if task != "prompted" or is_plugin(method):
        save_normalised(out, method, apply_method(load_raw(raw), task, method, sizes or []))
        return
    resolved = []
    if sizes is not None:
        members, decisions = raw.json("cohort_size"), len(raw.array("label"))
        resolved = resolve_sizes(
            METHODS[task][method], sizes, available=members, decisions=decisions
        )
    save_normalised(out, method, phonetic_scores(raw, method, resolved))
