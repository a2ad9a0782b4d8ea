import pytest

from scorenorm.errors import ScorenormError
from scorenorm.formats.names import canonical, refuse_near_misses

ALIKE = [
    *(("1272", other) for other in ("1272.0", "01272", "1.272000e+03", "１２７２")),
    *(("anna", other) for other in ("anna.", "ANNA", "anna ", "an\u200bna", "änna")),
    ("Anna Lee", "anna_lee"),
    ("spk7", "spk-007"),
]
APART = [
    ("1272", "12720"),
    ("1-23", "12-3"),
    ("19", "19-0"),
    ("1.5", "15"),
    ("राम", "रमा"),
    ("?", "-"),
]


@pytest.mark.parametrize(("first", "second"), ALIKE)
def test_a_near_miss_is_refused_with_both_spellings(first, second):
    with pytest.raises(ScorenormError, match=r"^probes: .* in gallery\. .*--exact-names") as error:
        refuse_near_misses({"gallery": [first, "bob"], "probes": ["bob", second]})
    assert repr(first) in str(error.value) and repr(second) in str(error.value)


@pytest.mark.parametrize("names", [*APART, ("Ren\u00e9", "Rene\u0301")])
def test_other_names_and_equal_names_pass(names):
    assert refuse_near_misses({"gallery": names}) is None


def test_an_accent_has_one_spelling():
    assert canonical("Rene\u0301") == "Ren\u00e9"
