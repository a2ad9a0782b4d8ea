"""The HMM system: it trains phone models, enrols speakers and scores utterances of known texts."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from threading import Lock
from typing import Any, NamedTuple

import numpy as np

from scorenorm.arrays import Indices, Mask, Matrix, Vector
from scorenorm.corpora.lexicon import Pronunciation
from scorenorm.errors import ScorenormError, warn
from scorenorm.models.hmm.adapt import Adapter, Stored
from scorenorm.models.hmm.bank import HmmBank
from scorenorm.models.hmm.phones import STATES, PhoneModels
from scorenorm.models.hmm.sentence import Sentence
from scorenorm.models.hmm.statistics import TranscribedFrames
from scorenorm.models.hmm.text_fit import path_fits
from scorenorm.models.hmm.train import train_phones
from scorenorm.norms.phonetic import plain_scores
from scorenorm.norms.texts import TextFit, TextMethod
from scorenorm.scores import Decisions, Pairs, RawScores, States, StateScores, trials_by_test


class Spoken(NamedTuple):
    """An utterance, with the text that it should say."""

    name: str  # for messages
    frames: Matrix  # all of them, silence too
    text: str
    hop_seconds: float = 0.01


def phones_of(words: Pronunciation) -> str:
    return " ".join(map(" ".join, words))


@dataclass(frozen=True, eq=False)
class Hmms:
    phones: PhoneModels  # speaker-independent, from `fit`
    adaptation: Mapping[str, Any]  # the settings of `Adapter`
    pronounce: Callable[[str], Pronunciation]
    models: Sequence[Stored] = ()  # as `enrol` returns them: the cohort's, then the speakers'
    members: int = 0  # how many of them are the cohort's
    _filling: Lock = field(default_factory=Lock, init=False)

    fit = staticmethod(train_phones)

    def enrol(self, speech: Sequence[Spoken]) -> Stored:
        return self._adapter.enrol(list(map(self._transcribed, speech)))

    def score(
        self,
        tests: Sequence[Spoken],
        pairs: Pairs,
        *,
        cohort: bool = True,
        known: Sequence[StateScores] = (),
    ) -> RawScores:
        """Align each test with the phone models, the cohort's, and those that it is paired with.

        `pairs.model` counts from the first model after the cohort's. `known` holds each test's
        earlier alignments with all but the paired models.
        """
        scores, states = np.empty(len(pairs.test)), {}
        members = len(known[0].sums) - 1 if known else self.members * cohort
        for number, own in trials_by_test(pairs.test):
            if known:
                added = self._aligned(tests[number], self._rows(pairs.model[own], False)[1:])
                states[number] = StateScores(*np.hstack([known[number], added]))
            else:
                states[number] = self.align(tests[number], pairs.model[own], cohort=cohort)
            scores[own] = plain_scores(states[number], "utterance")[members:]
        phones = [phones_of(self.pronounce(test.text)) for test in tests]
        by_state = States(states.__getitem__, members, phones)
        return RawScores(Decisions.of_pairs(pairs, scores), states=by_state)

    def align(self, test: Spoken, models: Indices, *, cohort: bool = True) -> StateScores:
        return self._aligned(test, self._rows(models, cohort))

    def plain_table(self, tests: Sequence[Spoken], models: Indices) -> Matrix:
        """The raw scores of (tests, models), which need no cohort."""
        rows = [plain_scores(self.align(test, models, cohort=False), "utterance") for test in tests]
        return np.reshape(rows, (len(tests), len(models)))

    def text_fits(self, test: Spoken, models: Indices, method: TextMethod) -> tuple[Vector, Vector]:
        """The fit and the extra seconds, under the phone models and then under these models."""
        [fit] = self.try_texts(test, [], models, cohort=method.uses_cohort)[1]
        rows = np.r_[0, -len(models) : 0]
        return method.scores(fit, self.members)[rows], fit.extra[rows]

    def try_texts(
        self, test: Spoken, others: Sequence[Pronunciation], models: Indices, *, cohort: bool = True
    ) -> tuple[list[StateScores], list[TextFit]]:
        """What `align` gives and the text's fit: for the test's own text, and then for `others`.

        The fit needs every state's emissions, so all texts share them.
        """
        frames, own = self._transcribed(test)
        sentences, rows = [own, *map(Sentence.of, others)], self._rows(models, cohort)
        aligned = [np.empty((3, len(rows), len(each.states))) for each in sentences]
        extra, done = np.zeros((len(sentences), len(rows))), 0
        for group, emissions in self._bank.emissions(frames, np.arange(STATES), rows):
            best, place = emissions.max(axis=1), slice(done, done := done + len(group))
            for number, sentence in enumerate(sentences):
                sums, counts = self._bank.paths(group, emissions, sentence, sentence.states)
                fitted, extra[number, place] = path_fits(
                    emissions, best, sentence, counts, test.hop_seconds
                )
                aligned[number][:, place] = sums, counts, fitted
        states, fits = [], []
        for (sums, counts, fitted), sentence, seconds in zip(
            aligned, sentences, extra, strict=True
        ):
            states.append(_states(sums, counts, sentence))
            fits.append(TextFit(StateScores.of(fitted, counts, sentence.speech), seconds))
        return states, fits

    def in_text(self, test: Spoken) -> Mask:
        """The frames that the phone models align with a phone of the text, not with a pause."""
        frames, sentence = self._transcribed(test)
        [counts] = self._bank.align(frames, sentence, self._rows(np.empty(0, np.intp), False))[1]
        return np.repeat(sentence.speech, counts.astype(np.intp))

    def require_room(self) -> None:
        """Fail if the models are too many to hold."""
        self._rows(np.empty(0, np.intp), cohort=False)

    def _aligned(self, test: Spoken, rows: Indices) -> StateScores:
        frames, sentence = self._transcribed(test)
        return _states(*self._bank.align(frames, sentence, rows), sentence)

    def _rows(self, models: Indices, cohort: bool) -> Indices:
        """In the bank: the phone models, the cohort if it is wanted, and these models.

        Each is put there when it is first used, since a login meets few of them.
        """
        rows = np.concatenate([np.arange(1 + self.members * cohort), 1 + self.members + models])
        with self._filling:
            for row in rows[~self._bank.is_put[rows]].tolist():
                stored = self.models[row - 1] if row else {}
                self._bank.put(row, self._adapter.models(stored))
        return rows

    def _transcribed(self, spoken: Spoken) -> TranscribedFrames:
        frames, sentence = spoken.frames, Sentence.of(self.pronounce(spoken.text))
        if len(frames) < sentence.min_frames:
            # Leaving it out would give this system different trials from the others.
            raise ScorenormError(
                f"utterance {spoken.name!r} has {len(frames)} frames, but its text has "
                f"{sentence.min_frames} states. Lower `features.hop_ms` or `window_ms`."
            )
        if (frames == frames[0]).all():
            warn(
                f"Utterance {spoken.name!r} is digital silence, so the scores or the model that "
                "come from it say nothing about a speaker: remove it."
            )
        return TranscribedFrames(frames, sentence)

    @cached_property
    def _adapter(self) -> Adapter:
        return Adapter(self.phones, **self.adaptation)

    @cached_property
    def _bank(self) -> HmmBank:
        own_variances = self._adapter.changes_variances
        return HmmBank(self.phones, 1 + len(self.models), own_variances=own_variances)


def _states(sums: Matrix, counts: Matrix, sentence: Sentence) -> StateScores:
    """Rounded as when they are stored, so that storing them changes no score."""
    states = StateScores.of(sums, counts, sentence.speech)
    return StateScores(*np.array(states, np.float32).astype(np.float64))
