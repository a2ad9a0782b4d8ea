import pytest

from scorenorm.errors import ScorenormError, ScorenormWarning
from scorenorm.norms.catalogue import METHODS
from scorenorm.norms.sizes import resolve_sizes


def sizes(name, wanted, available, decisions=100):
    return resolve_sizes(
        METHODS["open_set"][name], wanted, available=available, decisions=decisions
    )


def test_grids_start_where_the_method_can_and_end_at_the_whole_pool():
    assert sizes("ucn", "all", 4) == [1, 2, 3, 4]
    assert sizes("asnorm1", "all", 4) == [2, 3, 4]
    assert sizes("asnorm1", "log", 60) == [2, 3, 5, 7, 10, 15, 20, 30, 50, 60]
    assert sizes("cn", "log", 67) == [1, 2, 3, 5, 7, 10, 15, 20, 30, 45, 50, 67]


def test_a_listed_size_of_one_is_skipped_where_there_is_a_deviation():
    with pytest.warns(ScorenormWarning, match="skips 1"):
        assert sizes("asnorm1", [5, 1, 2, 5], 9) == [2, 5]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("asnorm1", [300], 251), "300, but there are only 251 cohort members"),
        (("ucn", [68], 67), "68, but there are only 67 other enrolled models"),
        (("asnorm1", [1], 9), "at least 2"),
        (("ucn", "log", 0), "at least 1 other"),
        (("asnorm1", "all", 400_000), "399,999 cohort sizes"),
        (("asnorm1", "all", 6000, 580_000), "27.8 GB"),
    ],
)
def test_impossible_sizes_are_refused(arguments, message):
    with pytest.raises(ScorenormError, match=message):
        sizes(*arguments)
