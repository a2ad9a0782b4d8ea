import warnings

import pytest

from scorenorm.systems.id_prefixes import warn_of_shared_prefixes


@pytest.mark.parametrize(
    ("outside", "evaluated", "shared"),
    [
        ("id1/b/1.wav id2/a/1.wav", "id1/a/1.wav id3/a/1.wav", "'id1'"),
        ("/dev/id1/2.wav /dev/id2/1.wav", "test/wav/id1/1.wav test/wav/id3/1.wav", "'id1'"),
        ("id1 id2", "id1/a/1.wav id3/a/1.wav", "'id1'"),
        ("id1 id2", "id1-a-1 id3-a-1", "'id1'"),
        ("p1_001 p2_001", "p1 p3", "'p1'"),
        ("id1 id2", "id10/a/1.wav id20-a-1", None),
        ("wav/id1/1.wav wav/id2/1.wav", "wav/id3/1.wav wav/id4/1.wav", None),
        ("wav/1.wav wav/2.wav", "wav/3.wav wav/4.wav", None),
        ("cen1-fash-b cen2-fash-b", "cen1-mblw-b cen2-mblw-b", None),
    ],
)
def test_only_a_prefix_that_may_be_a_speaker_is_named(outside, evaluated, shared):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        warn_of_shared_prefixes("A cohort", outside.split(), evaluated.split())
    named = [str(each.message).split("prefixes ")[1].split(". ")[0] for each in caught]
    assert named == ([shared] if shared else [])
