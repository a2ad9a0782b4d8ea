"""The part of a prompted bundle that checks what was said."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, Self

import numpy as np

from scorenorm.arrays import Mask, Vector
from scorenorm.audio.recording import Recording
from scorenorm.corpora.lexicon import PHONES, STATES_PER_PHONE, Pronunciation, UnknownWords
from scorenorm.errors import ScorenormError, warn
from scorenorm.evaluation.text_rule import TextRule
from scorenorm.norms.texts import INDEPENDENT, TEXT_METHODS, text_score
from scorenorm.protocols.prompts import MAX_PHONES
from scorenorm.recogniser.systems import BundledSystem, BundleInput, read_by_each
from scorenorm.scores import Pairs, trials_by_test
from scorenorm.store.artifact import Artifact, ArtifactWriter
from scorenorm.store.nested import NestedArtifact, NestedWriter
from scorenorm.systems.hmm.scorer import HmmScorer
from scorenorm.systems.scorer import Call

Systems = Mapping[str, BundledSystem]
Calls = Mapping[str, Call]  # one sample, as each system has read it

OWN = "/text"  # stands for a system's name, where the HMMs check the text alone
MARGIN_SECONDS = 1.5  # around the text, so that an ordinary answer is heard whole
FAINT_DB = 25.0  # below the text's loudest frame
MAX_LETTERS = 10 * MAX_PHONES
_SHOWN = {
    "right_voice_right_text": "Right voice, right text",
    "right_voice_wrong_text": "Right voice, another text (a replay)",
    "right_voice_wrong_word": "Right voice, one wrong word",
    "wrong_voice_right_text": "Wrong voice, right text",
    "wrong_voice_wrong_text": "Wrong voice, another text",
}


@dataclass(frozen=True, eq=False)
class TextCheck:
    rule: TextRule
    rates: dict[str, Any]  # the row's columns of text.csv
    phones: list[str]  # of the benchmark's texts and of digit pairs, which prompts may hold
    system: str  # the bundle's system whose models it uses, or `OWN`
    own: HmmScorer | None = None

    @classmethod
    def load(cls, artifact: Artifact, name: str) -> Self:
        described, own = artifact.json(name), None
        if described["system"] == OWN:
            own = HmmScorer.load(NestedArtifact(artifact, f"{name}/hmms"), ())
        return cls(TextRule.load(artifact, f"{name}/rule"), own=own, **described)

    def save(self, out: ArtifactWriter, name: str) -> None:
        out.json(name, {"rates": self.rates, "phones": self.phones, "system": self.system})
        self.rule.save(out, f"{name}/rule")
        if self.own:
            self.own.save(NestedWriter(out, f"{name}/hmms"))

    def pronounce(self, systems: Systems, text: object) -> Pronunciation:
        """Refuses what cannot be a prompt."""
        if text is not None and not isinstance(text, str):
            raise ScorenormError(f"the text is a {type(text).__name__}. Give it as one string.")
        too_long = f"the text has more than {MAX_PHONES:,} phones. Prompt one sentence at a time."
        if len(text := text or "") > MAX_LETTERS:
            raise ScorenormError(too_long)
        try:
            words = self._scorer(systems).hmms.pronounce(text)
        except UnknownWords as error:
            raise UnknownWords(
                f"{error}. Check the spelling, or add to the experiment's `lexicon` and bundle it "
                "again."
            ) from None
        if not words:
            raise ScorenormError(
                "this bundle checks what was said, and there is no text. Give --text, or --details "
                "with a `text` column (in Python, text=)."
            )
        if sum(map(len, words)) > MAX_PHONES:
            raise ScorenormError(too_long)
        return words

    def read(self, systems: Systems, sample: BundleInput, text: Any) -> dict[str, Call]:
        """The other systems hear only the text's span, so that the voice that passes said it."""
        phones = sum(map(len, self.pronounce(systems, text)))
        recording = Recording.of(sample)
        call = self._scorer(systems).read(recording)
        if len(call.values) < STATES_PER_PHONE * phones:
            raise ScorenormError(
                f"{recording}: {call.seconds:.2f} s is too short for its text of {phones} phones. "
                "Check that the recording is whole, and that the text is its own."
            )
        others = {name: each for name, each in systems.items() if name != self.system}
        calls = {self.system: call}
        if others:
            calls |= read_by_each(others, self._span(systems, recording, call._replace(text=text)))
        if any(each.type != "hmm" for each in others.values()):  # which time the speech alone
            whole = {self.system, *(name for name, each in others.items() if each.type == "hmm")}
            calls |= {name: calls[name]._replace(seconds=0.0) for name in whole}
        return {name: each._replace(text=text) for name, each in calls.items()}

    def scores(self, systems: Systems, calls: Sequence[Calls], pairs: Pairs) -> Vector:
        scorer, scores = self._scorer(systems), np.empty(len(pairs.test))
        for test, own in trials_by_test(pairs.test):
            spoken = scorer.spoken(calls[test][self.system])
            fits = scorer.hmms.text_fits(spoken, pairs.model[own], TEXT_METHODS[self.rule.method])
            scores[own] = text_score(*fits, self.rule.allowance)[1:]
        return scores

    def is_said(self, systems: Systems, calls: Calls) -> bool:
        """For someone who has no model yet."""
        scorer, rule = self._scorer(systems), self.rule
        spoken = scorer.spoken(calls[self.system])
        [fit], [extra] = scorer.hmms.text_fits(spoken, np.empty(0, np.intp), INDEPENDENT)
        return fit >= rule.enrolment_threshold and extra <= rule.enrolment_allowance

    def with_models(self, systems: Systems, enrolments: Mapping[str, Sequence[Calls]]) -> Self:
        own = [[each[self.system] for each in calls] for calls in enrolments.values()]
        for name, calls in zip(enrolments, own, strict=True):
            words = chain.from_iterable(self.pronounce(systems, call.text) for call in calls)
            if unheard := set(self.phones).difference(*words):
                warn(
                    f"The enrolment of {name!r} lacks phones that a prompt may hold: "
                    f"{' '.join(sorted(unheard, key=PHONES.index))}. Their models are not adapted "
                    "on speech of their own, so more samples with them will help."
                )
        return replace(self, own=self.own and self.own.with_models(own))

    def keeping(self, models: Mask) -> Self:
        return replace(self, own=self.own and self.own.keeping(models, np.empty(0, bool)))

    def summary(self) -> list[str]:
        rates, width = self.rates, max(map(len, _SHOWN.values()))
        lines = [f"Text: {self.rule.method}, with the threshold {self.rule.threshold:.6g}."]
        if rates.get("text_cost_pct") is None:
            return [*lines, f"Its rates are not known. {rates['note']}"]
        lines.append("Accepted when voice and text must both pass, % (95 % interval):")
        for name, title in _SHOWN.items():
            value, low, high = (rates[f"{name}_{end}"] for end in ("pct", "low_pct", "high_pct"))
            interval = "" if low is None else f" ({low:.1f} to {high:.1f})"
            lines += [] if value is None else [f"  {title:{width}}  {value:5.1f}{interval}"]
        return [
            *lines,
            "These rates are the benchmark's, for its texts and on held-out speakers. They do not "
            "follow a later change of the voice's threshold.",
        ]

    def _span(self, systems: Systems, recording: Recording, call: Call) -> Recording:
        """Faint speech beside the text can pass as a pause or a long phone. A network hears it."""
        scorer = self._scorer(systems)
        spoken = scorer.spoken(call)
        assert call.statics is not None
        energy_db = np.where(scorer.hmms.in_text(spoken), call.statics[:, -1], -np.inf)
        loud = np.flatnonzero(energy_db >= energy_db.max() - FAINT_DB)
        start, end = (recording.start + spoken.hop_seconds * loud[[0, -1]]).tolist()
        return recording.part(
            max(start - MARGIN_SECONDS, recording.start), min(end + MARGIN_SECONDS, recording.end)
        )

    def _scorer(self, systems: Systems) -> HmmScorer:
        scorer = self.own or systems[self.system].scorer
        assert isinstance(scorer, HmmScorer)
        return scorer
