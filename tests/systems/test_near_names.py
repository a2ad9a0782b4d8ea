"""One person under two spellings must not be in the trials and outside them."""

import numpy as np
import pytest
from vectors import save, speaker_of, write, write_embeddings

from scorenorm.errors import ScorenormError
from scorenorm.evaluation.tuning import refuse_overlap
from scorenorm.protocols.trials import Side, Trials

from running import run_config

VECTORS = {"type": "embeddings", "vectors": "eval.ark"}
SYSTEMS = {
    "cohort": VECTORS | {"cohort": "cohort.ark", "cohort_speakers": "others"},
    "averaged cohort": VECTORS | {"cohort": "means.ark"},
    "train": VECTORS | {"backend": "wccn", "train": "cohort.ark", "train_speakers": "others"},
    "scores": {"type": "scores", "scores": "raw", "test_cohort": "x", "cohort_speakers": "others"},
}


@pytest.mark.parametrize("system", SYSTEMS.values(), ids=SYSTEMS)
def test_an_outsider_spelt_almost_like_a_speaker_is_refused(tmp_path, monkeypatch, system):
    monkeypatch.chdir(tmp_path)
    vectors, cohort, pairs = write_embeddings()
    speakers = {name: speaker_of(name).replace("c3", "S03") for name in cohort}
    write("others", speakers.items())
    save("means.ark", {speakers[name]: vector for name, vector in cohort.items()})
    write("raw", [(m, t, vectors[m] @ vectors[t]) for m, t in pairs])
    write("x", [(t, c, vectors[t] @ cohort[c]) for t in vectors for c in cohort])
    experiment = {"task": "verification", "trials": "trials.txt", "speakers": "utt2spk"}
    experiment |= {"systems": {"s": system}, "methods": ["none"]}

    with pytest.raises(ScorenormError, match="'S03' is spelt almost like 's3' in the trials"):
        run_config({"experiments": {"e": experiment}}, "gather", plots=False)
    exact = {"experiments": {"e": experiment | {"exact_names": True}}}
    assert len(run_config(exact, "gather", plots=False)[0].array("score")) == len(pairs)


def test_a_development_set_shares_a_speaker_under_another_spelling():
    def trials(test, speaker):
        side = Side([test], [speaker], [], [], [])
        return Trials(side, side, *np.zeros((3, 1), int))

    refuse_overlap(trials("a", "1272"), trials("b", "1273"))
    with pytest.raises(ScorenormError, match="1 speakers with this one: '1272 as 01272'"):
        refuse_overlap(trials("a", "1272"), trials("b", "01272"))
