"""Give a prompted row's bundle the check of the text, as the benchmark made it."""

from dataclasses import replace

import numpy as np

from scorenorm.arrays import Indices
from scorenorm.corpora.lexicon import DIGIT_PAIRS
from scorenorm.errors import ScorenormError, warn
from scorenorm.evaluation.conditions import HeldOutConditions
from scorenorm.evaluation.logins import Logins
from scorenorm.evaluation.scored_run import Candidate
from scorenorm.evaluation.splits import SpeakerSplits
from scorenorm.evaluation.stored_results import StoredRun, finished_receipt
from scorenorm.metrics.summary import Evaluator
from scorenorm.norms.texts import RIGHT, TextScores
from scorenorm.recogniser.bundle import Bundle
from scorenorm.recogniser.login import OWN, TextCheck
from scorenorm.recogniser.sampling import parts_of
from scorenorm.scores import Decisions, Pairs
from scorenorm.systems.hmm.scorer import HmmScorer


def require_texts(stored: StoredRun) -> None:
    if not stored.entry.get("texts"):
        raise ScorenormError(
            "these results tried no wrong texts, so a login would have no threshold for its text. "
            "Run the config again, without `wrong_texts: false`."
        )


def with_text_check(
    bundle: Bundle, stored: StoredRun, members: dict[str, StoredRun], checked: Indices
) -> Bundle:
    """The trials `checked` are scored again, in case the code has changed."""
    texts, logins = stored.entry["texts"][0], _logins(stored)
    [rates] = logins.records([Candidate(bundle.method, bundle.cohort_size)])
    name = next((name for name, each in members.items() if each.entry["raw"] == texts), OWN)
    runs = finished_receipt(stored.results).scores  # a fusion has its first member's raw scores
    entry = next(each for each in runs if each["raw"] == texts and "world" in each["parts"])
    parts = parts_of(StoredRun(stored.results, entry))
    scorer = HmmScorer.of_run(parts, {}, (), np.empty(0, int))
    words = [word for each in parts["protocol"].json("pronunciations").values() for word in each]
    phones = sorted(set().union(*words, *scorer.hmms.pronounce(" ".join(DIGIT_PAIRS))))
    # The voice's system finds the speech, and the cohort's speech only serves the voice.
    own = replace(scorer.hearing_all(), member_speech=[[] for _ in scorer.members])
    text = TextCheck(logins.published(), rates, phones, name, own if name == OWN else None)

    decisions = Decisions.load(parts["raw"])
    calls = [{name: call} for call in scorer.tests_of_run(parts, decisions.test[checked])]
    found = text.scores(
        bundle.systems, calls, Pairs(decisions.model[checked], np.arange(len(calls)))
    )
    expected = text.rule.scores(TextScores.load(parts["raw"]))[RIGHT, checked]
    if np.isclose(found, expected, 1e-2, 1e-2).mean() < 0.9:
        raise ScorenormError(
            "this scorenorm does not reproduce the stored scores of the text. Run the same config "
            "again, then bundle it."
        )
    if shortage := logins.shortage:
        warn(shortage)
    accepted = rates.get("right_voice_right_text_pct")
    return replace(bundle, text=text, miss_rate=np.nan if accepted is None else 1 - accepted / 100)


def _logins(stored: StoredRun) -> Logins:
    run, recorded = stored.scored(), stored.entry["provenance"]
    settings, seed = recorded["experiment_settings"], recorded["seed"]
    splits = SpeakerSplits(run, stored.tuning(), folds=settings["folds"], seed=seed)
    return Logins(
        HeldOutConditions(splits, settings["false_alarm_rate"], seed),
        Evaluator(
            run.decisions.label, run.speakers, replicates=settings["bootstrap_draws"], seed=seed
        ),
        stored.opened(stored.entry["texts"]),
        settings["wrong_text_rate"],
    )
