"""Check one experiment: its sources, its sweeps, and that every system supports every method."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from math import inf
from pkgutil import resolve_name
from typing import Any

from scorenorm.errors import a_few, likely_meant
from scorenorm.norms.catalogue import COMBINING, LEARNT, METHODS, find_method, without_labels
from scorenorm.norms.families.plugin import is_plugin, is_trained
from scorenorm.norms.method import Method
from scorenorm.norms.needs import Need
from scorenorm.pipeline.config.check_conditions import check_conditions
from scorenorm.pipeline.config.experiment import Experiment
from scorenorm.pipeline.config.problems import ConfigError, Keys, under, validated
from scorenorm.pipeline.config.sweeps import expand, variant_name
from scorenorm.protocols.settings import PromptedProtocol, WorldProtocol
from scorenorm.systems.registry import SYSTEMS
from scorenorm.systems.spec import Context, System
from scorenorm.tasks.registry import TASKS

MAX_RUNS = 10_000

AnyProtocol = WorldProtocol | PromptedProtocol


@dataclass(frozen=True)
class CheckedExperiment:
    settings: Experiment
    protocols: dict[str, AnyProtocol]  # by variant
    systems: dict[str, dict[str, System]]  # by name, then variant

    def resolved(self) -> dict[str, Any]:
        def dumped(variants: dict[str, Any]) -> dict[str, Any]:
            dumps = {variant: section.model_dump() for variant, section in variants.items()}
            return dumps.get("", dumps)

        return self.settings.model_dump(exclude={"protocol", "systems"}, warnings=False) | {
            "protocol": dumped(self.protocols),
            "systems": {name: dumped(variants) for name, variants in self.systems.items()},
        }


def check_experiment(
    given: dict[str, Any], keys: Keys, corpora: Collection[str]
) -> CheckedExperiment:
    settings = validated(Experiment, given, keys)
    _check_sources(settings, keys, corpora)
    protocols = _protocols(settings, (*keys, "protocol"))
    systems = {
        name: _system_variants(settings.systems[name], (*keys, "systems", name))
        for name in sorted(settings.systems)
    }
    _check_members(systems, keys)
    every = [system for variants in systems.values() for system in variants.values()]
    if settings.fixed_by and settings.repeats > 1 and not any(s.draws_cohort for s in every):
        raise ConfigError(
            (*keys, "repeats"),
            f"`{settings.fixed_by}` leaves no speakers to draw. Remove the key, or let it draw the "
            "cohort: give an `embeddings` or `neural` system `cohort_people` or `cohort_sample`.",
        )
    runs = settings.repeats * len(protocols) * sum(map(len, systems.values()))
    runs *= 1 + 2 * len(settings.stress)
    if runs > MAX_RUNS:
        raise ConfigError(
            keys, f"it makes {runs:,} runs; the limit is {MAX_RUNS:,}. Sweep or repeat less."
        )
    in_context = [
        (name, system, _context(settings, protocol))
        for name, variants in systems.items()
        for system in variants.values()
        for protocol in protocols.values()
    ]
    for name, system, context in in_context:
        with under(*keys, "systems", name):
            system.check(context)
    check_conditions(settings, in_context, keys)
    with under(*keys, "methods"):
        methods = _methods(settings, in_context)
    if any(getattr(s, "cohort_match", None) for s in every) and any(map(is_trained, methods)):
        raise ConfigError(
            (*keys, "methods"),
            "a plug-in class is fitted once, with the whole cohort, so `cohort_match` cannot reach "
            "it. Try the two in separate experiments; the class can match on `raw.cohort_table`.",
        )
    if TASKS[settings.task].hears_recordings:
        _check_search(in_context, methods, keys)
    weighing = [name for name, method in LEARNT.items() if method.weighs_quality]
    if settings.quality and not any(name in weighing or is_trained(name) for name in methods):
        unused = f"only `{'` and `'.join(weighing)}` use {a_few(settings.quality)}."
        raise ConfigError((*keys, "quality"), f"{unused} Add one to `methods`, or remove the key.")
    drawn_cohort = all(hasattr(each, "features") or each.members for _, each, _ in in_context)
    with under(*keys, "cohort_sizes"):
        _check_sizes(settings, methods, protocols.values(), drawn_cohort=drawn_cohort)
    with under(*keys, "text_system"):
        filled = {"methods": methods, "text_system": _text_system(settings, systems)}
    return CheckedExperiment(settings.model_copy(update=filled), protocols, systems)


def _check_sources(settings: Experiment, keys: Keys, corpora: Collection[str]) -> None:
    def refuse(key: str, problem: str) -> None:
        if getattr(settings, key) is not None:
            raise ConfigError((*keys, key), problem)

    for key in ("corpus", "world"):
        if (name := getattr(settings, key)) not in corpora:
            refuse(key, f"`corpora` has no `{name}`. {likely_meant(str(name), corpora)}")
    for key, reason in TASKS[settings.task].refused_keys.items():
        refuse(key, reason)
    for key, other in ("gallery", "probes"), ("probes", "gallery"):
        if settings.trials is not None:
            refuse(key, "`trials` already lists the models and tests. Remove one of them.")
        if getattr(settings, other) is None:
            refuse(key, f"it needs `{other}` too, a file of `utterance speaker` lines.")
    if settings.trials is None:
        for key in ("trial_columns", "enrolment", *([] if settings.gallery else ["speakers"])):
            refuse(key, "this belongs to a `trials` list, and there is none. Remove the key.")
    if settings.fixed_by is None and settings.corpus is None:
        raise ConfigError(
            keys, "it has nothing to run on. Add `corpus`, `trials`, or `gallery` and `probes`."
        )
    if settings.corpus is None:
        for key in ("world", "sample_rate"):
            refuse(key, "this needs the audio of a `corpus`. Add one, or remove the key.")


def _protocols(settings: Experiment, keys: Keys) -> dict[str, AnyProtocol]:
    task = TASKS[settings.task]
    kind: type[AnyProtocol] = resolve_name(task.protocol)
    if settings.fixed_by:
        kind = WorldProtocol
        if drawn := sorted(settings.protocol.keys() & _DRAW_KEYS):
            raise ConfigError(
                (*keys, drawn[0]), f"`{settings.fixed_by}` already fixes this. Remove one of them."
            )
    with under(*keys):
        variants = expand(settings.protocol)
    protocols: dict[str, AnyProtocol] = {
        variant_name(choices): validated(kind, each, keys) for choices, each in variants
    }
    for protocol in protocols.values():
        if task.has_watchlist and getattr(protocol, "unknown", None) == 0:
            raise ConfigError((*keys, "unknown"), "an open set needs unknown speakers. Raise it.")
        if isinstance(protocol, WorldProtocol) and protocol.cohort_speakers and not settings.world:
            raise ConfigError(
                (*keys, "cohort_speakers"),
                "the cohort is drawn from the world's speakers. Add `world` to the experiment.",
            )
    return protocols


_DRAW_KEYS = {"enrolled", "unknown", "test_seconds", "segment_seconds", "pool_sessions", "split"}


def _system_variants(given: dict[str, Any], keys: Keys) -> dict[str, System]:
    named = SYSTEMS.get(str(given.get("type")))
    whole = (
        {key: given[key] for key in resolve_name(named).unswept if key in given} if named else {}
    )
    with under(*keys):
        variants = expand({key: value for key, value in given.items() if key not in whole})
    systems = {}
    for choices, each in variants:
        kind = str(each.get("type", ""))
        if kind not in SYSTEMS:
            problem = f"`{kind}` is not a type of system." if kind else "this key is required."
            raise ConfigError((*keys, "type"), f"{problem} {likely_meant(kind, SYSTEMS)}")
        systems[variant_name(choices)] = validated(resolve_name(SYSTEMS[kind]), each | whole, keys)
    return systems


def _check_search(
    in_context: list[tuple[str, System, Context]], methods: list[str], keys: Keys
) -> None:
    remedy = "Remove it, or use `task: open_set`."
    for name, system, _ in in_context:
        if system.members or not system.hears_audio or getattr(system, "extractor", None):
            problem = "a search needs GMMs or a `neural` system with an ONNX model."
            raise ConfigError((*keys, "systems", name), f"{problem} {remedy}")
        if getattr(system, "cohort_match", None):
            problem = "a voice in a recording has no column to match a cohort on."
            raise ConfigError((*keys, "systems", name, "cohort_match"), f"{problem} {remedy}")
    if others := [name for name in methods if name not in METHODS["search"]]:
        problem = f"a search measures no learnt method or plug-in, such as `{others[0]}`."
        raise ConfigError((*keys, "methods"), f"{problem} {remedy}")


def _check_members(systems: dict[str, dict[str, System]], keys: Keys) -> None:
    plain = [name for name, each in systems.items() if "" in each and not each[""].members]
    for name, variants in systems.items():
        for member in (member for system in variants.values() for member in system.members):
            if member not in systems:
                problem = f"the experiment has no system `{member}`. {likely_meant(member, plain)}"
            elif member not in plain:
                problem = f"`{member}` is a sweep or a fusion itself. Name single, plain systems."
            else:
                continue
            raise ConfigError((*keys, "systems", name, "of"), problem)


def _text_system(settings: Experiment, systems: dict[str, dict[str, System]]) -> str | None:
    """The HMM system that checks the texts of the systems that cannot."""
    able = [name for name, each in systems.items() if next(iter(each.values())).checks_text]
    plain, named = [name for name in able if "" in systems[name]], settings.text_system
    if named is not None and named not in plain:
        raise ValueError(f"`{named}` is not one of the experiment's `hmm` systems, or is a sweep.")
    if not (TASKS[settings.task].has_text and settings.wrong_texts) or len(able) == len(systems):
        return None
    if named is None and len(plain) != 1:
        remedy = f"Name one of {a_few(plain)}." if plain else "Add one, without a sweep."
        raise ValueError(
            f"an `hmm` system has to check the text for `{min(systems.keys() - able)}`. {remedy}"
        )
    return named or plain[0]


def _context(settings: Experiment, protocol: AnyProtocol) -> Context:
    return Context(
        task=TASKS[settings.task],
        has_corpus=settings.corpus is not None,
        has_world=settings.world is not None,
        has_cohort=protocol.cohort_speakers > 0,
        has_segments=getattr(protocol, "segment_seconds", None) is not None,
    )


def _methods(settings: Experiment, in_context: list[tuple[str, System, Context]]) -> list[str]:
    """The methods in the catalogue's order, then plug-ins, then the learnt ones."""

    def why_not(method: Method) -> str | None:
        for name, system, context in in_context:
            for need in sorted(method.needs):
                if remedy := system.lacks(need, context):
                    return f"`{method.name}` needs {need}, which system `{name}` lacks. {remedy}"
        return None

    catalogue = METHODS[settings.task]
    if not settings.methods:
        # `hnorm` needs condition labels, and the config does not show whether there are any.
        usual = [method for method in catalogue.values() if Need.CONDITIONS not in method.needs]
        return [method.name for method in usual if why_not(method) is None]
    plugins = sorted(set(filter(is_plugin, settings.methods)))
    for plugin in plugins:
        if not is_trained(plugin):
            find_method(settings.task, plugin)
    learnt = {name: each for name, each in LEARNT.items() if set(each.bases) <= catalogue.keys()}
    known: dict[str, Method] = {**catalogue, **learnt}
    spellings = {_without_punctuation(name): name for name in known}
    asked = set()
    for word in sorted(set(settings.methods) - set(plugins)):
        if _without_punctuation(word) not in spellings:
            hint = likely_meant(word, spellings.values())
            if _without_punctuation(word) == "asnorm" and "asnorm1" in catalogue:
                hint = "Write `asnorm1` for that of WeSpeaker and SpeechBrain, or `asnorm2`."
            raise ValueError(f"`{word}` is not a method of the {settings.task} task. {hint}")
        asked.add(spellings[_without_punctuation(word)])
    others = len(asked) - 1 + len(plugins)
    enriched = settings.quality or any(system.members for _, system, _ in in_context)
    for name in filter(asked.__contains__, known):
        if problem := why_not(known[name]):
            raise ValueError(problem)
        if name in COMBINING and others < (1 if enriched else 2):
            raise ValueError(
                f"`{name}` combines the experiment's other methods. List at least two."
            )
    return [name for name in (*catalogue, *plugins, *learnt) if name in asked or name in plugins]


def _without_punctuation(method: str) -> str:
    """Papers write T-norm and AS-Norm1."""
    return re.sub(r"[-_ ]", "", method.lower())


def _check_sizes(
    settings: Experiment,
    methods: list[str],
    protocols: Collection[AnyProtocol],
    *,
    drawn_cohort: bool,
) -> None:
    """Refuse sizes that no method reaches in any variant, where the config already shows it."""
    reaches = []
    for method in (find_method(settings.task, name) for name in without_labels(methods)):
        for protocol in protocols if method.sized else ():
            if method.pool == "watchlist":
                pool = (getattr(protocol, "enrolled", None) or inf) - 1
            else:
                cohort = getattr(protocol, "cohort_size", protocol.cohort_speakers)
                pool = cohort * (1 + len(settings.augment)) if drawn_cohort else inf
            reaches.append((pool, method.name))
    if reaches and not isinstance(settings.cohort_sizes, str):
        (pool, name), size = max(reaches), min(settings.cohort_sizes)
        if size > pool:
            raise ValueError(
                f"size {size} is above the {pool} models that `{name}` can draw on. Lower it, or "
                "write `all`."
            )
