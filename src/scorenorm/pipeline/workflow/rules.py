"""The kinds of job, each of which becomes one Snakemake rule."""

from typing import NamedTuple


class Rule(NamedTuple):
    name: str
    purpose: str
    megabytes: int = 1500  # memory and time reserved on a cluster; both double with each retry
    minutes: int = 20
    priority: int = 0
    local: bool = False  # runs where Snakemake does, and is never submitted


RULES = (
    Rule("synthesise", "Generate one shard of a synthetic corpus.", 1000),
    # Compute nodes often lack a network.
    Rule("download", "Fetch one archive of a free corpus.", 500, 240, local=True),
    # These two run first, so that a faulty protocol fails before the heavy work.
    Rule("manifest", "List a corpus's utterances.", 1000, priority=3, local=True),
    Rule("protocol", "Decide which speech is used for what.", priority=3, local=True),
    Rule("features", "Decode one shard of a corpus, and store its cepstra.", 1000, 30, priority=2),
    Rule("extractor", "Copy a neural extractor into the store.", 1000, priority=3, local=True),
    Rule("embed", "Decode one shard of the speech, and store its vectors.", 2000, 240, priority=2),
    Rule("world", "Train a world model, or the phone models.", minutes=60, priority=1),
    Rule("models", "Train or adapt one shard of the speaker or cohort models.", minutes=30),
    Rule("scores", "Score one shard of the tests.", minutes=60),
    Rule("backend", "Train a back end on labelled vectors, or read Kaldi's.", 3000),
    Rule("gather", "Store a system's raw scores in the form that all methods read."),
    Rule(
        "normalise",
        "Apply a method, or several that share their work, at all cohort sizes.",
        minutes=30,
    ),
    Rule("fuse", "Combine methods or systems, with weights from other speakers."),
    Rule("evaluate", "Measure every method and cohort size, with intervals.", minutes=30),
    Rule("conclude", "Compare an experiment's rows, and test the papers' claims.", 1000),
    Rule("plots", "Draw a share of an experiment's plots."),
    Rule("report", "Write the tables and the page.", 1000),
)
