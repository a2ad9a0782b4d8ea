import numpy as np
import pytest

from scorenorm.metrics.search import Aligned, summarise_search

ENROLLED = ["ann", "bob", "cy"]


def spans(rng, count):
    """Of one label, so they do not overlap each other. Those of two labels do."""
    return np.sort(rng.uniform(0, 100, 2 * count)).reshape(-1, 2).tolist()


@pytest.mark.parametrize("seed", range(5))
def test_recall_and_precision_equal_those_of_pyannote(seed):
    from pyannote.core import Annotation, Segment, Timeline
    from pyannote.metrics.identification import IdentificationPrecision, IdentificationRecall

    def annotation(labelled):
        result = Annotation()
        for track, (label, own) in enumerate(labelled):
            for span in own:
                result[Segment(*span), track] = label
        return result

    rng, recordings, names = np.random.default_rng(seed), [], []
    recall, precision = IdentificationRecall(), IdentificationPrecision()
    for _ in range(3):
        reference = {name: spans(rng, 3) for name in ("ann", "bob", "stranger")}
        edges = np.sort(rng.uniform(0, 100, 21))
        turns = np.stack([edges[:-1], edges[1:]], axis=1)
        voices = [turns[first::5].tolist() for first in range(5)]
        given = [rng.choice([*ENROLLED, None]) for _ in voices]
        recordings.append(Aligned.of(reference, voices, 100))
        names += given
        truth = annotation((name, own) for name, own in reference.items() if name in ENROLLED)
        found = annotation((name, own) for name, own in zip(given, voices, strict=True) if name)
        for metric in recall, precision:
            metric(truth, found, uem=Timeline([Segment(0, 100)]))
    figures = summarise_search(recordings, names, ENROLLED)
    assert figures["recall_pct"] == pytest.approx(100 * abs(recall))
    assert figures["precision_pct"] == pytest.approx(100 * abs(precision))


def test_people_and_false_names_by_hand():
    reference = {"ann": [(0, 10)], "bob": [(10, 20)], "x": [(20, 30)], "y": [(30, 40)]}
    voices = [[(0, 5)], [(5, 11)], [(11, 20)], [(20, 30)], [(30, 40)], [(50, 60)]]
    names = ["ann", "ann", "cy", "bob", None, "ann"]  # Bob's, a stranger's and music are misnamed
    figures = summarise_search([Aligned.of(reference, voices, 1800)], names, ENROLLED)
    wanted = {"found_pct": 50, "false_names_per_hour": 6, "named_strangers_pct": 50}
    wanted |= {"recall_pct": 50, "precision_pct": 25}
    assert {name: figures[name] for name in wanted} == pytest.approx(wanted)
    assert figures["recall_low_pct"] is None


def test_time_outside_a_partial_reference_is_not_scored():
    voices = [[(0, 12)], [(18, 40)]]  # the second is mostly someone whom the reference leaves out
    aligned = Aligned.of({"ann": [(0, 10)], "x": [(15, 20)]}, voices, None)
    figures = summarise_search([aligned], ["ann", "bob"], ENROLLED)
    assert aligned.seconds == 15
    assert (figures["precision_pct"], figures["false_names_per_hour"]) == (100, 0)


def test_the_interval_follows_speakers_and_not_their_number_of_turns():
    def figures(repeats):
        shows = [
            Aligned.of({f"e{n}": [(0, 5)], f"s{n}": [(5, 10)]}, [[(0, 5)]], 10) for n in range(40)
        ]
        names = [f"e{n}" if n % 2 else None for n in range(40)]
        return summarise_search(shows * repeats, names * repeats, [f"e{n}" for n in range(40)])

    once = figures(1)
    half_width = 100 * 2.05 * np.sqrt(0.25 / 40)  # a binomial's, by Student's t
    assert once["recall_low_pct"] == pytest.approx(50 - half_width, abs=3)
    assert once["recall_high_pct"] == pytest.approx(50 + half_width, abs=3)
    assert once["false_names_per_hour_high"] is None  # none seen does not mean surely none
    assert figures(10) == pytest.approx(once)
