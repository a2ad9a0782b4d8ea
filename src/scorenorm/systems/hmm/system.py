"""The HMM system: it trains phone models, enrols speakers and scores utterances of known texts."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from scorenorm.arrays import Indices, Matrix
from scorenorm.corpora.lexicon import Pronunciation
from scorenorm.errors import ScorenormError, warn
from scorenorm.models.hmm.adapt import Adapter, Stored
from scorenorm.models.hmm.bank import HmmBank
from scorenorm.models.hmm.phones import PhoneModels
from scorenorm.models.hmm.sentence import Sentence
from scorenorm.models.hmm.statistics import TranscribedFrames
from scorenorm.models.hmm.train import train_phones
from scorenorm.norms.phonetic import plain_scores
from scorenorm.scores import Decisions, Pairs, RawScores, States, StateScores


class Spoken(NamedTuple):
    """An utterance, with the text that it should say."""

    name: str  # for messages
    frames: Matrix  # all of them, silence too
    text: str


@dataclass(frozen=True, eq=False)
class Hmms:
    phones: PhoneModels  # speaker-independent, from `fit`
    adaptation: Mapping[str, Any]  # the settings of `Adapter`
    pronounce: Callable[[str], Pronunciation]
    models: Sequence[Stored] = ()  # as `enrol` returns them: the cohort's, then the speakers'
    members: int = 0  # how many of them are the cohort's

    fit = staticmethod(train_phones)

    def enrol(self, speech: Sequence[Spoken]) -> Stored:
        return self._adapter.enrol(list(map(self._transcribed, speech)))

    def score(self, tests: Sequence[Spoken], pairs: Pairs) -> RawScores:
        """Align each test with the phone models, the cohort's, and those that it is paired with.

        `pairs.model` counts from the first model after the cohort's.
        """
        scores, states = np.empty(len(pairs.test)), []
        for number, test in enumerate(tests):
            own = pairs.test == number
            states.append(self._align(test, pairs.model[own]))
            scores[own] = plain_scores(states[-1], "utterance")[self.members :]
        phones = [" ".join(map(" ".join, self.pronounce(test.text))) for test in tests]
        by_state = States(states.__getitem__, self.members, phones)
        return RawScores(Decisions.of_pairs(pairs, scores), states=by_state)

    def _align(self, test: Spoken, models: Indices) -> StateScores:
        frames, sentence = self._transcribed(test)
        shared = 1 + self.members
        chosen = np.concatenate([np.arange(shared), shared + models])
        states = StateScores.of(*self._bank.align(frames, sentence, chosen), sentence.speech)
        # Rounded as when they are stored, so that storing them changes no score.
        return StateScores(*np.array(states, np.float32).astype(np.float64))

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
        adapter = self._adapter
        bank = HmmBank(self.phones, 1 + len(self.models), own_variances=adapter.changes_variances)
        bank.put(0, self.phones)
        for number, stored in enumerate(self.models, start=1):
            bank.put(number, adapter.models(stored))
        return bank
