"""Is this the claimed speaker? Each trial is one decision."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, ClassVar

from scorenorm.tasks.task import Task

if TYPE_CHECKING:
    from scorenorm.protocols.trials import Trials
    from scorenorm.scores import Pairs, RawScores

NO_TEXT = {
    "lexicon": "only the prompted task reads a lexicon. Remove the key.",
    "text_system": "only the prompted task checks a text. Remove the key.",
}
NO_GALLERY = dict.fromkeys(
    ("gallery", "probes"), "only an open set has a gallery and probes. Set `task: open_set`."
)


class Verification(Task):
    name, title = "verification", "verification"
    refused_keys: ClassVar[dict[str, str]] = NO_TEXT | NO_GALLERY

    def pairs(self, trials: Trials) -> Pairs:
        from scorenorm.scores import Pairs

        return Pairs(trials.model, trials.test)

    def decide(self, raw: RawScores, trials: Trials) -> RawScores:
        return replace(raw, decisions=replace(raw.decisions, label=trials.target.astype("int8")))


class Prompted(Verification):
    """Verification of a speaker who says a known text."""

    name, title = "prompted", "text-prompted verification"
    protocol = "scorenorm.protocols.settings:PromptedProtocol"
    refused_keys: ClassVar[dict[str, str]] = NO_GALLERY | {
        "trials": "the prompted task draws its own trials. Give a `corpus` instead."
    }
    has_text = True
    plots = ("det-tnorm", "det-tnorm_phone", "det-tnorm_state", "phones")
    tables = ("enrolment", "tnorm")
