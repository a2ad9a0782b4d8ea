"""A login's joint decision: right and wrong voices, with right and wrong texts.

Each trial is decided by a fit that saw neither of its speakers.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from statistics import mode
from typing import Any

import numpy as np

from scorenorm.arrays import Mask, Matrix, Vector
from scorenorm.calibration.threshold import Threshold
from scorenorm.evaluation.conditions import HeldOutConditions
from scorenorm.evaluation.scored_run import Candidate
from scorenorm.evaluation.text_rule import TextRule
from scorenorm.metrics.rates import error_rate
from scorenorm.metrics.summary import Evaluator, bounds
from scorenorm.metrics.weighted import EER
from scorenorm.norms.catalogue import METHODS
from scorenorm.norms.texts import KINDS, RIGHT, WRONG_TEXT, WRONG_WORD, TextScores, wrong_states
from scorenorm.scores import NONTARGET, TARGET, trials_by_test
from scorenorm.store.artifact import Artifact

Record = dict[str, Any]
NO_WRONG_TEXTS = "The corpus has too few different words to try wrong texts."
_SAME_VOICE_SCORE = "With a wrong text, the voice is taken to score as with the right one."


class Logins:
    """`texts` are the raw scores of the HMM system that checks the text, in the run and its source.

    `rate` is the share of wrong texts that may pass the text's threshold.
    """

    def __init__(
        self,
        conditions: HeldOutConditions,
        evaluator: Evaluator,
        texts: Sequence[Artifact],
        rate: float,
    ) -> None:
        self._conditions, self._splits, self._evaluator = conditions, conditions.splits, evaluator
        self._texts, self._source = map(TextScores.load, texts)
        self._rate, self._run = rate, self._splits.run
        self._targets = self._texts.tried(evaluator.targets)
        self._source_targets = np.flatnonzero(self._splits.source.decisions.label == TARGET)
        fitted = (self._source.tried(split.targets) for split in self._splits)
        lacking = not len(self._targets) or not all(map(len, fitted))
        self.obstacle = self._splits.obstacle or NO_WRONG_TEXTS * lacking

    def published(self) -> TextRule:
        """Fitted on all speakers of the source."""
        return TextRule.fit(self._source, self._source_targets, self._rate)

    @property
    def shortage(self) -> str:
        """Says so if the wrong texts are too few for their rate; otherwise blank."""
        if (tried := len(self._source.tried(self._source_targets))) * self._rate >= 1:
            return ""
        return (
            f"The text's threshold is rough: {tried:,} replays were tried, and "
            f"{100 * self._rate:g} % takes {1 / self._rate:,.0f}. Use more test utterances."
        )

    def method_records(self) -> Iterator[Record]:
        """Partial records of `tables.TextMethod`."""
        chosen = [] if self.obstacle else [rule.method for rule in self._rules]
        for method in self._texts.by_method if chosen else ():
            scores = self._held_out([replace(rule, method=method) for rule in self._rules])
            share = 100 * chosen.count(method) / len(chosen)
            yield {"text_method": method, "chosen_pct": share} | self._eers(scores)

    def records(self, rows: Sequence[Candidate]) -> Iterator[Record]:
        """Partial records of `tables.Text`."""
        if self.obstacle:
            yield from (row.columns | {"note": self.obstacle} for row in rows)
            return
        rule, labels = self.published(), self._run.decisions.label
        shared = {"text_method": rule.method, "text_threshold": rule.threshold}
        shared |= self._eers(self._on_one_scale())
        shared |= {"n_target": len(self._evaluator.targets)}
        shared |= {"n_nontarget": len(self._evaluator.nontargets)}
        tried = ~np.isnan(self._texts.independent)
        for row, scores in zip(rows, self._voice_scores(rows), strict=True):
            if obstacle := self._conditions.obstacle(row):
                yield row.columns | shared | {"note": obstacle}
                continue
            voice = scores >= self._voice_thresholds(row)[self._splits.fit_of_trial]
            record, both = row.columns | shared, voice & self._text_accepted
            for kind, text in enumerate(KINDS):
                for who, label in ("right", TARGET), ("wrong", NONTARGET):
                    trials = tried[kind] & (labels == label)
                    record |= self._share(f"{who}_voice_{text}", both[kind], trials)
                trials = tried[kind] & (labels == TARGET)
                record |= self._share(f"voice_only_{text}", voice[kind], trials)
            record |= self._share("text_cost", (voice & ~both)[RIGHT], labels == TARGET)
            is_exact = self._is_realigned(row) or not (self._has_states or self._run.fuses_systems)
            notes = self.shortage, "" if is_exact else _SAME_VOICE_SCORE
            yield record | {"note": " ".join(filter(None, notes))}

    @cached_property
    def _rules(self) -> list[TextRule]:
        return [TextRule.fit(self._source, split.targets, self._rate) for split in self._splits]

    @cached_property
    def _text_accepted(self) -> Mask:
        """(kinds, trials)"""
        thresholds = np.array([rule.threshold for rule in self._rules])
        return self._held_out(self._rules) >= thresholds[self._splits.fit_of_trial]

    def _held_out(self, rules: Sequence[TextRule]) -> Matrix:
        """Each trial's text scores by the rule of its fit."""
        scores = np.full(self._texts.extra.shape, np.nan)
        for rule, trials in zip(rules, self._splits.held_out, strict=True):
            scores[:, trials] = rule.scores(self._texts)[:, trials]
        return scores

    def _on_one_scale(self) -> Matrix:
        """Methods differ in scale, so each is mapped by rank onto the one that most fits chose."""
        scores, common = self._held_out(self._rules), mode(rule.method for rule in self._rules)
        for rule, trials in zip(self._rules, self._splits.held_out, strict=True):
            if rule.method != common:
                own, other = (
                    np.sort(each.scores(self._texts)[:, self._targets], axis=None)
                    for each in (rule, replace(rule, method=common))
                )
                scores[:, trials] = np.interp(scores[:, trials], own, other)
        return scores

    def _eers(self, scores: Matrix) -> Record:
        """Of the right voice's right texts against its wrong ones."""
        record: Record = {}
        for kind in WRONG_TEXT, WRONG_WORD:
            both = scores[[RIGHT, kind]][:, self._targets].ravel()
            (value, *replicates), widening = self._paired.estimate(both)[EER], self._paired.widening
            record |= _columns(f"{KINDS[kind]}_eer", value, *bounds(np.array(replicates), widening))
        return record

    @cached_property
    def _paired(self) -> Evaluator:
        labels = np.repeat([TARGET, NONTARGET], len(self._targets))
        return self._evaluator.on(labels, self._run.speakers.among(np.tile(self._targets, 2)))

    def _share(self, name: str, accepted: Mask, trials: Mask) -> Record:
        speakers = self._run.speakers.among(trials) if self._evaluator.replicates else None
        return _columns(name, *error_rate(accepted[trials], speakers)[:3])

    def _voice_thresholds(self, row: Candidate) -> Vector:
        """One for each fit."""
        splits, conditions = self._splits, self._conditions
        if splits.tuning or self._run.pairs:
            return conditions.thresholds(row)[1]
        scores = self._run.scores(*row)
        return np.array(
            [Threshold.fit(scores[s.nontargets], conditions.rate).value for s in splits]
        )

    def _voice_scores(self, rows: Sequence[Candidate]) -> Matrix:
        """(rows, kinds, trials). An HMM's voice score depends on the text that it aligns."""
        scores = np.array([[self._run.scores(*row)] * len(KINDS) for row in rows], np.float64)
        realigned = [(at, row) for at, row in enumerate(rows) if self._is_realigned(row)]
        raw = self._run.raw
        members = raw.json("cohort_size") if realigned else 0
        for test, trials in trials_by_test(self._run.decisions.test) if realigned else ():
            if np.isnan(self._texts.independent[WRONG_TEXT, trials[0]]):
                continue
            for kind, states in zip((WRONG_TEXT, WRONG_WORD), wrong_states(raw, test), strict=True):
                for at, (method, size) in realigned:
                    of_test = METHODS["prompted"][method].of_test  # type: ignore[attr-defined]
                    scores[at, kind, trials] = of_test(states, members, size)
        return scores

    @cached_property
    def _has_states(self) -> bool:
        return "phones" in self._run.raw

    def _is_realigned(self, row: Candidate) -> bool:
        is_plain = row.method in METHODS["prompted"] and not self._run.fuses_systems
        return self._has_states and is_plain


def _columns(name: str, *values: float | None) -> Record:
    return dict(zip((f"{name}_pct", f"{name}_low_pct", f"{name}_high_pct"), values, strict=True))
