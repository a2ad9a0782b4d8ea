import pytest

from scorenorm.errors import ScorenormError, ScorenormWarning
from scorenorm.norms.catalogue import METHODS
from scorenorm.norms.sizes import resolve_sizes


def sizes(name, wanted, available, decisions=100, task="open_set", rows=1):
    method = METHODS[task][name]
    return resolve_sizes(method, wanted, available=available, decisions=decisions, rows=rows)


def test_grids_start_where_the_method_can_and_end_at_the_whole_pool():
    assert sizes("ucn", "all", 4) == [1, 2, 3, 4]
    assert sizes("asnorm1", "all", 4) == [2, 3, 4]
    assert sizes("asnorm1", "log", 60) == [2, 3, 5, 7, 10, 15, 20, 30, 50, 60]
    assert sizes("cn", "log", 67) == [1, 2, 3, 5, 7, 10, 15, 20, 30, 45, 50, 67]


@pytest.mark.parametrize("name", ["cn", "asnorm2"])
def test_log_stops_where_a_method_that_works_once_a_trial_gets_slow(name):
    with pytest.warns(ScorenormWarning, match="stops at a cohort size of 15,000, not 400,000"):
        assert sizes(name, "log", 400_000, 580_000, "verification")[-3:] == [7000, 10_000, 15_000]
    assert sizes(name, [20_000], 400_000, 580_000, "verification") == [20_000]


def test_log_stops_before_a_huge_cohort_has_to_be_scored_again():
    # 128 MiB hold 223 four-byte members for each of 150,000 models.
    with pytest.warns(ScorenormWarning, match="stops at a cohort size of 200, not 400,000"):
        assert sizes("cn", "log", 400_000, 580_000, "verification", rows=150_000)[-1] == 200


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("name", "members"), [("asnorm2", 6000), ("asnorm1", 400_000)])
def test_log_reaches_the_whole_cohort_where_that_is_quick(name, members):
    assert sizes(name, "log", members, 580_000, "verification", 150_000)[-1] == members


def test_log_stops_at_the_scores_that_can_be_stored():
    with pytest.warns(ScorenormWarning, match="size of 50, not 6,000"):
        assert len(sizes("ucn", "log", 6000, 100_000_000, "verification")) == 10


def test_a_listed_size_of_one_is_skipped_where_there_is_a_deviation():
    with pytest.warns(ScorenormWarning, match="skips 1"):
        assert sizes("asnorm1", [5, 1, 2, 5], 9) == [2, 5]


def test_sizes_above_the_pool_are_skipped_by_name():
    with pytest.warns(ScorenormWarning, match="300, 400, but there are only 251 .* skips those"):
        assert sizes("asnorm1", [251, 400, 300, 5], 251) == [5, 251]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("asnorm1", [300], 251), "300, but there are only 251 cohort members"),
        (("ucn", [68], 67), "68, but there are only 67 other enrolled models"),
        (("asnorm1", [1], 9), "at least 2"),
        (("ucn", "log", 0), "at least 1 other"),
        (("asnorm1", "all", 400_000), "399,999 cohort sizes"),
        (("asnorm1", "all", 6000, 580_000), "27.8 GB"),
        (("asnorm2", [10, 400_000], 400_000, 580_000), "Keep K to 344,827 or less"),
        (("cn", [400_000], 400_000, 580_000, "verification"), "Keep K to 344,827 or less"),
    ],
)
def test_impossible_sizes_are_refused(arguments, message):
    with pytest.raises(ScorenormError, match=message):
        sizes(*arguments)
