"""Prompted bundles, on synthetic speech."""

import os
import pickle
import re
import subprocess
import sys
import textwrap
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import yaml
from logins import said

from scorenorm import Match, Recogniser, Recording, ScorenormError, ScorenormWarning
from scorenorm.evaluation.stored_results import find_run
from scorenorm.norms.texts import RIGHT, TextScores
from scorenorm.protocols.segments import load_segments
from scorenorm.recogniser.build import build_bundle
from scorenorm.recogniser.carry_over import carried_over
from scorenorm.recogniser.file import load_bundle, save_bundle

from builders import synthetic_corpus
from launching import ROOT
from networks import filterbank_model
from running import read_rows, run_config

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::scorenorm.ScorenormWarning")]

PAGE = (ROOT / "docs" / "login.md").read_text("utf-8")
TEXTS = ["62 31 53", "47 95 28", "79 84 36", "21 56 43", "98 72 65", "34 87 59"]
PROMPT = "26 93 74"


def blocks(language):
    return list(map(textwrap.dedent, re.findall(f"```{language}\n(.*?) *```", PAGE, re.S)))


def audio(text, *arguments):
    return Recording(said(text, *arguments), rate=8000)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """The page's config, on a small corpus and with more systems."""
    folder = tmp_path_factory.mktemp("login")
    synthetic_corpus(folder / "data/yoho", "yoho", speakers=20)
    synthetic_corpus(folder / "data/timit", "timit")
    (folder / "lexicon").write_text("ZORBLE Z AO R B AH L\n")
    config = yaml.safe_load(blocks("yaml")[0])
    login = config["experiments"]["login"]
    login["systems"]["voice"]["model"] = str(filterbank_model(folder / "tiny.onnx"))
    login["systems"]["hmm"]["gaussians"] = 2
    login |= {"lexicon": "lexicon", "protocol": {"cohort_speakers": 8}, "cohort_sizes": [4]}
    login |= {"bootstrap_draws": 100, "false_alarm_rate": 0.05, "wrong_text_rate": 0.02}
    hmms = {"type": "hmm", "gaussians": 2, "adaptation": ["baum_welch", "map", "mllr_map"]}
    methods = ["tnorm_phone", "tnorm_state", "none_all_frames"]
    both = {"both": {"type": "fusion", "of": ["hmm", "voice"]}}
    config["experiments"] |= {
        "adapted": login | {"systems": {"hmm": hmms}, "methods": methods, "cohort_sizes": [3, 4]},
        "fused": login | {"systems": login["systems"] | both},
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        run_config(config, plots=False)
        yield folder


def bundled(folder, experiment="login", system="hmm", method="tnorm", **row):
    made = build_bundle(folder / "results", experiment, system=system, method=method, **row)
    save_bundle(made, folder / "made.npz")
    return load_bundle(folder / "made.npz")


@pytest.fixture(scope="module", params=["hmm", "voice"])
def fresh(folder, request):
    return bundled(folder, system=request.param)


@pytest.fixture(scope="module")
def login(folder, fresh):
    """With Ann enrolled, saved and opened again."""
    login = Recogniser(fresh)
    login.enrol("ann", [audio(text) for text in TEXTS], text=TEXTS)
    login.save(folder / "ann.npz")
    return Recogniser.load(folder / "ann.npz")


@pytest.mark.parametrize(
    ("experiment", "system", "variant", "method", "size"),
    [
        ("login", "hmm", "", "none", None),
        ("login", "hmm", "", "tnorm", 4),
        ("login", "voice", "", "tnorm", 4),
        ("adapted", "hmm", "adaptation=baum_welch", "tnorm_state", 4),
        ("adapted", "hmm", "adaptation=map", "tnorm_phone", 3),
        ("adapted", "hmm", "adaptation=mllr_map", "none_all_frames", None),
    ],
)
def test_files_score_as_in_the_benchmark(folder, experiment, system, variant, method, size):
    bundle = bundled(folder, experiment, system, method, variant=variant, size=size)
    run, login = find_run(folder / "results", experiment, system, variant), Recogniser(bundle)
    voices, decisions = run.row(method, size)[0].scores(size), run.decisions()
    texts = bundle.text.rule.scores(TextScores.load(run.artifact(run.entry["texts"][0])))
    tests = load_segments(run.artifact(run.entry["protocol"]), "test")
    for trial in range(0, len(voices), 29):
        row, name = (
            tests[decisions.test[trial]].pieces[0][0],
            bundle.speakers[decisions.model[trial]],
        )
        match = login.verify(name, row.path, text=row.text)
        assert match.score == pytest.approx(voices[trial], abs=2e-3)
        assert match.text_score == pytest.approx(texts[RIGHT, trial], abs=2e-3)
        assert match.accepted == (match.score >= login.threshold and match.text_accepted)


def test_the_bundle_has_the_threshold_and_the_joint_rates_of_text_csv(folder, fresh):
    key = "login", fresh.provenance["system"], "tnorm"
    rows = read_rows(folder / "results/text.csv")
    [row] = [each for each in rows if (each["experiment"], each["system"], each["method"]) == key]
    assert fresh.text.rule.threshold == float(row["text_threshold"])
    accepted = float(row["right_voice_right_text_pct"])
    assert fresh.miss_rate == pytest.approx(1 - accepted / 100)
    assert accepted == pytest.approx(
        float(row["voice_only_right_text_pct"]) - float(row["text_cost_pct"])
    )
    assert re.search(f"Right voice, right text +{accepted:.1f}", Recogniser(fresh).describe())
    assert float(row["right_voice_wrong_text_pct"]) < 5 < float(row["voice_only_wrong_text_pct"])


def test_a_replay_does_not_log_in(login):
    replay = login.verify("ann", audio(TEXTS[0]), text=PROMPT)
    assert not (replay.accepted or replay.text_accepted)
    assert login.verify("ann", audio(PROMPT), text=PROMPT).text_accepted
    if login.provenance["system"] == "hmm":  # the tiny network tells no voices apart
        assert login.verify("ann", audio(TEXTS[0]), text=TEXTS[0]).accepted
    assert isinstance(replay, Match) and pickle.loads(pickle.dumps(replay)) == replay


def test_a_fusion_checks_the_text_with_its_own_hmms(folder):
    login = Recogniser(bundled(folder, "fused", "both", None))
    login.enrol("ann", [audio(text) for text in TEXTS], text=TEXTS)
    assert login.verify("ann", audio(TEXTS[0]), text=TEXTS[0]).accepted
    assert not login.verify("ann", audio(TEXTS[0]), text=PROMPT).accepted


@pytest.mark.parametrize("gain", [1, 0.3])
@pytest.mark.parametrize("layout", ["xp", "px", "xpx"])
def test_extra_speech_around_the_prompt_is_rejected(login, layout, gain):
    parts = {"p": said(PROMPT), "x": gain * said(TEXTS[0])}
    call = Recording(np.concatenate([parts[each] for each in layout]), rate=8000)
    assert not login.verify("ann", call, text=PROMPT).text_accepted


@pytest.mark.parametrize("fresh", ["voice"], indirect=True)
@pytest.mark.parametrize("start", [0, 4])
def test_the_network_hears_the_answer_and_no_faint_speech_beside_it(login, start):
    answer = said(PROMPT, 50)
    pause = np.resize(answer[:400], 16_000)
    faint = np.concatenate([said(text) for text in TEXTS[:3]]) / 300
    quiet = np.resize(pause, len(faint))

    def heard(beside):
        parts = np.zeros(8000 * start), beside, pause, answer, pause, beside
        call = Recording(np.concatenate(parts), rate=8000, start=start)
        return login._bundle.read(call, {"text": PROMPT}).calls[""], call

    (alone, _), (read, whole) = heard(quiet), heard(quiet + faint)
    scorer = login._bundle.systems[""].scorer
    assert read.vector == pytest.approx(alone.vector, abs=1e-4)
    assert read.seconds >= 0.9 * scorer.read(Recording(answer, rate=8000)).seconds
    assert scorer.read(whole).vector != pytest.approx(alone.vector, abs=1e-4)


@pytest.mark.parametrize(
    ("sound", "text", "message"),
    [
        ("prompt", None, "there is no text"),
        ("prompt", " ... ", "there is no text"),
        ("prompt", [PROMPT], "Give it as one string"),
        ("prompt", "26 blorft", "the lexicon lacks 'blorft'"),
        pytest.param("prompt", "seven " * 5000, "more than 1,000 phones", id="5000 words"),
        pytest.param("prompt", "seven " * 300, "more than 1,000 phones", id="300 words"),
        pytest.param("prompt", "seven " * 100, "too short for its text", id="100 words"),
        ("silence", PROMPT, "only silence"),
        ("noise", PROMPT, "only silence, noise"),
        ("minutes", PROMPT, "longer than 60 s"),
        ("vector", PROMPT, "takes audio"),
    ],
)
def test_bad_input_gets_an_error_and_changes_nothing(login, sound, text, message):
    noise, speakers = np.random.default_rng(0).normal(0, 0.1, 24_000), login.speakers
    samples = {"silence": 0 * noise, "noise": noise, "minutes": np.tile(said(PROMPT), 50)}
    call = (
        noise[:8] if sound == "vector" else Recording(samples.get(sound, said(PROMPT)), rate=8000)
    )
    with pytest.raises(ScorenormError, match=message):
        login.verify("ann", call, text=text)
    with pytest.raises(ScorenormError, match=message):
        login.enrol("bob", [call], text=[text])
    assert login.speakers == speakers


def test_enrolment_checks_its_texts_and_names_the_phones_it_has_not_heard(fresh):
    login, samples = Recogniser(fresh), [audio("62 63 64"), audio("26 36 46")]
    with pytest.raises(ScorenormError, match=r"do not say their text.*\(number 2\)'\."):
        login.enrol("ann", samples, text=["62 63 64", "91 75 89"])
    with pytest.raises(ScorenormError, match="2 samples have 1 texts"):
        login.enrol("ann", samples, text=["62 63 64"])
    with pytest.warns(ScorenormWarning, match="may hold: AH AY EY V\\."):
        login.enrol("ann", samples, text=["62 63 64", "26 36 46"])
    with pytest.warns(ScorenormWarning, match="may hold: EY\\."):
        login.enrol("ann", audio("91 75 97"), text="91 75 97", add=True)


def test_removing_a_speaker_leaves_the_others_their_models(login):
    edited = Recogniser(login._bundle)
    edited.remove(login.speakers[0])
    before, after = (each.verify("ann", audio(PROMPT), text=PROMPT) for each in (login, edited))
    assert after.text_score == before.text_score and after.score == pytest.approx(before.score)


def test_a_lone_speaker_need_not_be_named(login):
    alone = Recogniser(login._bundle)
    for name in login.speakers[:-1]:
        alone.remove(name)
    for text in PROMPT, TEXTS[0]:
        call = audio(PROMPT)
        assert alone.identify(call, text=text) == alone.verify("ann", call, text=text)


def test_threads_agree_on_a_bundle_that_was_just_opened(folder, login):
    login.save(folder / "threads.npz")
    opened, call = Recogniser.load(folder / "threads.npz"), audio(PROMPT)
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda name: opened.verify(name, call, text=PROMPT), login.speakers))
    assert found == [login.verify(name, call, text=PROMPT) for name in login.speakers]


def test_an_enrolled_voice_is_noticed_and_a_cohort_member_leaves_the_cohort(folder):
    login, run = Recogniser(bundled(folder)), find_run(folder / "results", "login", "hmm")
    protocol = run.artifact(run.entry["protocol"])
    rows = [piece[0] for piece in load_segments(protocol, "enrol")[0].pieces]
    paths, texts = [row.path for row in rows], [row.text for row in rows]
    with pytest.raises(ScorenormError, match=f"'again' has the voice of '{login.speakers[0]}'"):
        login.enrol("again", paths, text=texts)
    login.enrol("again", paths, text=texts, force=True)
    rows = [piece[0] for piece in load_segments(protocol, "cohort")[1].pieces]
    login.enrol("member", [row.path for row in rows], text=[row.text for row in rows])
    assert len(set(login._bundle.systems[""].scorer.member_speakers)) == 7
    carried, lost = carried_over(bundled(folder, system="voice"), login._bundle, {})
    assert not lost and carried.speakers[-2:] == ("again", "member")


def test_retuning_takes_strangers_calls_with_their_texts(fresh):
    login, texts = Recogniser(fresh), TEXTS * 4
    calls = [audio(text, 50 + number) for number, text in enumerate(texts)]
    login.retune(calls, [{"text": text} for text in texts])
    assert "(retuned)" in login.describe()
    assert not login.verify(login.speakers[0], calls[0], text=PROMPT).text_accepted


def test_prompts_are_fresh_and_even(fresh):
    login = Recogniser(fresh)
    prompts = [login.prompt() for _ in range(2000)]
    assert all(re.fullmatch(r"[2-9][1-9]( [2-9][1-9]){2}", each) for each in prompts)
    counts = Counter(" ".join(prompts).split())
    assert len(set(prompts)) > 1950 and len(counts) == 64 and min(counts.values()) > 30
    words = ["red", "green", "blue", "black", "white", "pink", "brown", "grey", "gold", "zorble"]
    drawn = login.prompt(words).split()
    assert len(drawn) == 5 and set(drawn) <= set(words)
    for arguments, message in [
        ([[*words[:9], "blew"]], "9 words that sound different"),
        ([[*words, "blorft"]], "lacks 'blorft'"),
        ([None, 1], "Give 3 to 20"),
    ]:
        with pytest.raises(ScorenormError, match=message):
            login.prompt(*arguments)


def test_the_pages_commands_let_an_answer_in_and_keep_a_replay_out(folder, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    record = f'record() {{ python "{ROOT}/tests/logins.py" "$@"; }}\n'
    script = "".join(blocks("sh")[1:])  # the fixture has run the config
    for command in ["bash", "-euc", record + script], [sys.executable, "-c", *blocks("python")]:
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
    [answer], [replay] = read_rows("answer.csv"), read_rows("replay.csv")
    assert answer["speaker"] == "ann" and float(answer["text_score"]) > float(replay["text_score"])
    assert (replay["accepted"], replay["text_accepted"]) == ("False", "False")
    assert "Right voice, another text" in Recogniser.load("login.npz").describe()
