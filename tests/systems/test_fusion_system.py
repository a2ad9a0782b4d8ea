"""A fusion of systems, quality measures, priors and groups, on synthetic score files."""

from itertools import product
from pathlib import Path

import numpy as np
import pytest
from scored_runs import only

from scorenorm.errors import ScorenormError
from scorenorm.metrics.detection import eer

from running import normalised, run_config

SPEAKERS, TAKES = 24, 8
MODEL, TEST = np.divmod(np.arange(SPEAKERS**2 * TAKES), SPEAKERS * TAKES)
TARGET = MODEL == TEST // TAKES
TESTS = [f"s{i // TAKES}-{i}" for i in range(SPEAKERS * TAKES)]
MODELS = [f"m{i}" for i in range(SPEAKERS)]
SNR = np.random.default_rng(1).uniform(0, 30, len(TESTS)).round(1)
A, B = np.random.default_rng(0).normal(size=(2, len(TARGET)))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(name, lines):
    Path(name).write_text("".join(f"{line}\n" for line in lines))
    return name


def system(name, scores):
    lines = (f"{m} {t} {s}" for (m, t), s in zip(product(MODELS, TESTS), scores, strict=True))
    return {"type": "scores", "scores": write(name, lines)}


def experiment(systems, snr=SNR, **keys):
    rows = [f"{m},s{i},20,1,x" for i, m in enumerate(MODELS)]
    rows += [f"{t},s{i // TAKES},{snr[i]},1,=room {i % 2}" for i, t in enumerate(TESTS)]
    pairs = zip(product(MODELS, TESTS), TARGET, strict=True)
    settings = {
        "task": "verification",
        "trials": write("trials", (f"{int(label)} {m} {t}" for (m, t), label in pairs)),
        "speakers": write("speakers.csv", ["id,speaker,SNR,gain,room", *rows]),
        "systems": systems,
        "bootstrap_draws": 100,
    }
    return {"experiments": {"e": settings | keys}}


def eer_pct(scores):
    return 100 * eer(scores[TARGET], scores[~TARGET])


def pair(a, b, **fusion):
    together = {"type": "fusion", "of": ["a", "b"]} | fusion
    return {"a": system("a", a), "b": system("b", b), "together": together}


def test_a_fusion_of_independent_systems_reaches_their_sum_and_is_recommended():
    a, b = 2 * TARGET + A, 2 * TARGET + B
    [tables] = run_config(experiment(pair(a, 50 * b), methods=["none"]), "conclude")
    overall = only(tables.json("overall"), system="together")
    assert overall["held_out_value"] == pytest.approx(eer_pct(a + b), abs=1)
    assert only(tables.json("systems"), system="a", reference_system="together")["real"]
    weights = {row["input_system"]: row["weight"] for row in tables.json("weights")}
    assert weights["a"] == pytest.approx(50 * weights["b"], rel=0.2)


def test_fusing_scores_without_information_gives_chance():
    config = experiment(pair(A, B), methods=["none", "fused"], quality=["snr"])
    [tables] = run_config(config, "conclude")
    for row in tables.json("eer"):
        assert row["eer_low_pct"] < 50 < row["eer_high_pct"]


def test_a_quality_column_shifts_and_scales_the_score_and_the_weights_are_published():
    snr = SNR[TEST]
    gain = 0.3 + np.minimum(snr, 20) / 10
    clean = 3 * TARGET + A
    scores = (clean - 1.5) / gain + np.minimum(snr, 20) / 4
    config = experiment({"a": system("a", scores)}, methods=["none", "fused"], quality=["snr"])
    [tables] = run_config(config, "conclude")
    assert only(tables.json("eer"), method="fused")["eer_pct"] < eer_pct(clean) + 2
    assert eer_pct(scores) > eer_pct(clean) + 10
    sides = {"least": np.minimum(snr, 20), "greatest": np.maximum(snr, 20), None: 1}
    refitted = sum(
        term["weight"] * (scores if term["input_method"] else 1) * sides[term["side"]]
        for term in tables.json("weights")
    )
    threshold = only(tables.json("recommendation"), method="fused")["threshold"]
    # The threshold is set on the held-out scores, brought to the scale of these.
    held_out = normalised(config)["fused"].scores(None)
    own, other = (each.clip(*np.quantile(each, [0.02, 0.98])) for each in (held_out, refitted))
    rescaled = (held_out - own.mean()) / own.std() * other.std() + other.mean()
    assert np.sum(rescaled[~TARGET] >= threshold) == 44  # of 4,416
    assert np.sum(refitted[~TARGET] >= threshold) == pytest.approx(44, abs=7)
    assert "product" in {term["term"] for term in tables.json("weights")}


def test_costs_and_groups():
    scores = 2.5 * TARGET + A + (SNR[TEST] < 7)
    keys = {"target_prior": [0.01, 0.5], "miss_cost": 10, "group_by": ["room", "snr", "gain"]}
    [tables] = run_config(experiment({"a": system("a", scores)}, **keys), "conclude")
    miss = np.mean(scores[TARGET] < scores[:, None], axis=1)
    false_alarm = np.mean(scores[~TARGET] >= scores[:, None], axis=1)
    for prior in 0.01, 0.5:
        row, costs = only(tables.json("costs"), target_prior=prior), (10 * prior, 1 - prior)
        least = np.min(costs[0] * miss + costs[1] * false_alarm) / min(costs)
        assert row["min_dcf"] == pytest.approx(least)
        assert least * 0.98 < row["actual_dcf"] < least + 0.15
    assert only(tables.json("eer"))["min_dcf"] == tables.json("costs")[0]["min_dcf"]

    groups, threshold = tables.json("groups"), only(tables.json("recommendation"))["threshold"]
    assert [row["group"] for row in groups[:2]] == ["=room 0", "=room 1"]
    assert [row["by"] for row in groups[2:]] == ["snr"] * 4
    for row in groups[2:]:
        low, high = map(float, row["group"].split(" to "))
        impostors = scores[(low <= SNR[TEST]) & (SNR[TEST] <= high) & ~TARGET]
        assert (row["n_nontarget"], row["threshold"]) == (len(impostors), threshold)
        assert row["actual_fa_pct"] == pytest.approx(100 * np.mean(impostors >= threshold))
    assert groups[2]["actual_fa_low_pct"] > groups[-1]["actual_fa_high_pct"]
    assert any("'gain' is '1' for every test" in note.reason for note in tables.notes)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"quality": ["snrr"]}, "'snrr' is not there.*Did you mean `SNR`"),
        ({"group_by": ["age"]}, "`group_by`: the column 'age' is not there"),
        ({"quality": ["room"]}, "'room' must hold numbers, not '=room 0'"),
        ({"quality": ["snr"], "snr": ["", *SNR[1:]]}, "'snr' is empty for 1 of 192 ids .'s0-0'"),
        ({"quality": ["snr"], "methods": ["none"]}, "only `qmf` and `fused` use 'snr'"),
        ({"methods": ["qmf"]}, "`qmf` needs .* system `a` lacks"),
        ({"of": ["a", "c"]}, "together.of.*no system `c`"),
        ({"of": ["a", "together"]}, "a fusion itself"),
        ({"of": ["a", "a"]}, "two systems or more"),
    ],
)
def test_bad_input_is_named(keys, message):
    systems = pair(A, B, of=keys.pop("of", ["a", "b"]))
    with pytest.raises(ScorenormError, match=message):
        run_config(experiment(systems, **{"methods": ["none", "fused"]} | keys), "conclude")


def test_a_constant_quality_column_is_left_out_with_a_warning():
    config = experiment({"a": system("a", TARGET + A)}, methods=["none", "fused"], quality=["gain"])
    [tables] = run_config(config, "conclude")
    assert any("'gain' is the same for every test" in note.reason for note in tables.notes)
    assert [term["term"] for term in tables.json("weights")] == ["score", "offset"]
