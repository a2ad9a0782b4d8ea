"""The parts of real_calls.py that need only stored vectors. Each draw deals the speakers anew."""

import csv
from collections import defaultdict
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import kaldiio
import numpy as np

from scorenorm import Recogniser, ScorenormError
from scorenorm.pipeline.config.check import check_config
from scorenorm.pipeline.plan.workflow import plan_workflow
from scorenorm.pipeline.workflow.runner import run_with_inputs
from scorenorm.recogniser.build import build_bundle
from scorenorm.scores import Pairs
from scorenorm.store.published import RESULTS, Receipt, write_receipt

METHODS, COHORT_SIZE, NONTARGETS = ("none", "asnorm1"), 100, 30_000


def by_speaker(ark, keep=lambda name: True):
    """LibriSpeech's ids are speaker-chapter-number."""
    found = defaultdict(dict)
    for name, vector in kaldiio.load_ark(str(ark)):
        if keep(name):
            found[name.split("-")[0]][name] = vector
    return dict(found)


def in_condition(data, part, condition):
    with open(data / f"mixed/{part}.csv") as table:
        ids = {row["id"] for row in csv.DictReader(table) if row["condition"] == condition}
    return by_speaker(data / f"mixed/campplus.{part}.ark", ids.__contains__)


def joined(speakers, names=None):
    return {key: vector for name in names or speakers for key, vector in speakers[name].items()}


def lines(path, rows):
    Path(path).write_text("".join(" ".join(map(str, row)) + "\n" for row in rows))
    return path


def bundles(speakers, cohort, task, rng):
    """By method. A trial list pairs single utterances, and an open set enrols a third on two."""
    vectors = joined(speakers)
    ids = np.array(list(vectors))
    owners = np.array([name.split("-")[0] for name in ids])
    with TemporaryDirectory() as folder, chdir(folder):
        kaldiio.save_ark("eval.ark", vectors)
        kaldiio.save_ark("cohort.ark", cohort)
        if task == "verification":
            pairs = np.transpose(np.triu_indices(len(ids), 1))
            same = owners[pairs[:, 0]] == owners[pairs[:, 1]]
            pairs = [
                *rng.permutation(pairs[same])[:3000],
                *rng.permutation(pairs[~same])[:NONTARGETS],
            ]
            rows = [(int(owners[a] == owners[b]), ids[a], ids[b]) for a, b in pairs]
            lists = {"trials": lines("trials", rows)}
            lists["speakers"] = lines("utt2spk", zip(ids, owners, strict=True))
        else:
            enrolled = [own for own in speakers.values() if len(own) > 2][: len(speakers) // 3]
            gallery = np.isin(ids, [name for own in enrolled for name in list(own)[:2]])
            lists = {
                name: lines(name, zip(ids[own], owners[own], strict=True))
                for name, own in {"gallery": gallery, "probes": ~gallery}.items()
            }
        system = {"type": "embeddings", "vectors": "eval.ark", "cohort": "cohort.ark"}
        experiment = {"task": task, "systems": {"a": system}, "methods": list(METHODS), **lists}
        experiment |= {"cohort_sizes": [COHORT_SIZE], "bootstrap_draws": 0}
        workflow = plan_workflow(check_config({"experiments": {"e": experiment}}))
        run_with_inputs(workflow.plan, workflow.plan.jobs[workflow.scores[0]["conclusion"]])
        write_receipt(Path("results"), Receipt(RESULTS, "finished", {}, scores=workflow.scores))
        return {method: build_bundle(Path("results"), "e", method=method) for method in METHODS}


def errors(recogniser, enrolments, speakers):
    """Per cent of false alarms and of misses, on all that `speakers` were not enrolled on."""
    bundle, used = recogniser._bundle, joined(enrolments)
    calls = {name: vector for name, vector in joined(speakers).items() if name not in used}
    owners = np.array([name.split("-")[0] for name in calls])
    if bundle.has_watchlist:
        matches = recogniser.identify_all(calls.values())
        accepted, known = np.array([m.accepted for m in matches]), np.isin(owners, list(enrolments))
        found = accepted & (owners == [m.speaker for m in matches])
        return 100 * accepted[~known].mean(), 100 * (1 - found[known].mean())
    models, tests = (each.ravel() for each in np.indices((len(enrolments), len(calls))))
    pairs = Pairs(np.array([*map(bundle.model_of, enrolments)])[models], tests)
    scores = bundle.score([bundle.read(call, {}) for call in calls.values()], pairs)[1]
    accepted, same = (
        scores >= recogniser.threshold,
        np.array([*enrolments])[models] == owners[tests],
    )
    return 100 * accepted[~same].mean(), 100 * (1 - accepted[same].mean())


def first(speakers, names, count):
    """The first samples of those who have more."""
    return {n: dict([*speakers[n].items()][:count]) for n in names if len(speakers[n]) > count}


def enrolled(bundle, enrolments):
    recogniser = Recogniser(bundle)
    samples = {name: [*own.values()] for name, own in enrolments.items()}
    recogniser.enrol_all(samples, force=True, exact_names=True)
    return recogniser


def print_table(heads, figures):
    """Each figure's mean over the draws, with the 95 % interval of that mean."""
    print("", *heads, "", sep=" | ")
    print("|---" * len(heads) + "|")
    for key, draws in figures.items():
        means, halves = np.mean(draws, 0), 1.96 * np.std(draws, 0, ddof=1) / len(draws) ** 0.5
        print(
            "",
            *key,
            *(f"{m:.2f} ± {h:.2f}" for m, h in zip(means, halves, strict=True)),
            "",
            sep=" | ",
        )


def dealt(speakers, seed, *ends):
    order = np.random.default_rng(seed).permutation(sorted(speakers))
    return [{str(name): speakers[name] for name in part} for part in np.split(order, ends)]


def samples(data, draws=12):
    """Half the speakers are benchmarked. The others enrol, and are each other's impostors."""
    speakers = by_speaker(data / "embeddings/eval.ark")
    cohort, figures = joined(by_speaker(data / "embeddings/cohort.ark")), defaultdict(list)
    for seed in range(int(draws)):
        old, new = dealt(speakers, seed, len(speakers) // 2)
        for method, bundle in bundles(
            old, cohort, "verification", np.random.default_rng(seed)
        ).items():
            for count in 1, 3, 10:
                enrolments = first(new, new, count)
                rates = errors(enrolled(bundle, enrolments), enrolments, new)
                figures[f"`{method}`", count].append(rates)
    print("Per cent, for 1 % of false alarms. Target: 0.7 to 1.3.\n")
    print_table(["Method", "Samples", "False alarms", "Misses"], figures)


def retune(data, draws=8):
    """A clean bundle of 45 speakers. 41 others give the calls, and 40 more test it by telephone."""
    clean, telephone = (in_condition(data, "eval", each) for each in ("clean", "telephone"))
    cohort, figures = joined(in_condition(data, "train", "clean")), defaultdict(list)
    for seed in range(int(draws)):
        rng, (old, callers, new) = np.random.default_rng(seed), dealt(clean, seed, 45, 86)
        callers, new = (
            {n: telephone[n] for n in part if n in telephone} for part in (callers, new)
        )
        enrolments = dict([*first(new, new, 2).items()][:10])
        hidden = [[*new[name].values()][-1] for name in enrolments][:5]
        calls = [*rng.permutation([*joined(callers).values()])[:195], *hidden]
        for task in "verification", "open_set":
            for method, bundle in bundles(old, cohort, task, rng).items():
                recogniser = enrolled(bundle, enrolments)
                before = errors(recogniser, enrolments, new)
                recogniser.retune(calls)
                (earlier := Recogniser(bundle)).retune(calls)
                later = enrolled(earlier._bundle, enrolments)
                after = (errors(each, enrolments, new) for each in (recogniser, later))
                figures[task, f"`{method}`"].append(np.concatenate([before, *after]))
    print("Per cent, between telephone calls. Target: at most 2.5 of false alarms after.\n")
    stages = "before", "after", "enrolled after"
    print_table(
        ["Task", "Method", *(f"{e}, {s}" for s in stages for e in ("FA", "Misses"))], figures
    )


def checks(data, draws=4):
    """How often each of a bundle's checks acts where it should, and where it should not."""
    speakers, figures = by_speaker(data / "embeddings/eval.ark"), defaultdict(list)
    cohort = joined(by_speaker(data / "embeddings/cohort.ark"))
    clean, telephone = (in_condition(data, "eval", each) for each in ("clean", "telephone"))
    clean_cohort = joined(in_condition(data, "train", "clean"))

    def refuses(bundle, own):
        try:
            Recogniser(bundle).enrol("new", list(own))
        except ScorenormError:
            return 100
        return 0

    def drifts(bundle, calls):
        return 100 * bundle.known_calls.are_unlike(
            np.array([bundle.read(c, {}).calls[""].values[0] for c in calls])
        )

    for seed in range(int(draws)):
        rng, (old, new) = np.random.default_rng(seed), dealt(speakers, seed, 60)
        bundle, found = bundles(old, cohort, "open_set", rng)["asnorm1"], defaultdict(list)
        takes = {name: rng.permutation([*own.values()]) for name, own in speakers.items()}
        strangers = [name for name in old if name not in bundle.speakers]
        for one, other, known, stranger in zip(
            new, reversed(new), bundle.speakers, strangers, strict=False
        ):
            for count in 1, 3:
                found[f"Refuses a new person's {count}"].append(refuses(bundle, takes[one][:count]))
                later = [*speakers[known].values()][-count:]
                found[f"Refuses an enrolled person's {count}"].append(refuses(bundle, later))
            mixed = [*takes[one][:2], *takes[other][:2]]
            found["Refuses two samples each of two people"].append(refuses(bundle, mixed))
            # A mean of their tests is no test, so only the voice can show who it is.
            recogniser = enrolled(bundle, {"new": {"": takes[stranger][:3].mean(axis=0)}})
            found["Recognises a stranger"].append(
                100 * (stranger not in recogniser._bundle.labels.speakers)
            )
            found["Misses that this adds"].append(100 * (recogniser.miss_rate - bundle.miss_rate))
        own = {name: clean[name] for name in old if name in clean}
        bundle = bundles(own, clean_cohort, "open_set", rng)["asnorm1"]
        for name, own in {"clean": clean, "telephone": telephone}.items():
            calls = [*joined(own, [n for n in new if n in own]).values()]
            for count in 20, 100:
                found[f"Warns of {count} {name} calls"] += [
                    drifts(bundle, rng.permutation(calls)[:count]) for _ in range(10)
                ]
        for name, values in found.items():
            figures[name,].append([np.mean(values)])
    print_table(["An open set with `asnorm1`", "Per cent"], figures)
