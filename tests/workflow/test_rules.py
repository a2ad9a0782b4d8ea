"""The rules say what their jobs read and need, and the shards follow the amount of speech."""

import re
from collections import Counter

import pytest

from scorenorm.pipeline.plan.shards import shard_count
from scorenorm.pipeline.workflow.loading import load

import builders
import networks
from launching import ROOT, Project
from running import plan_config


def test_each_rule_names_all_that_the_demos_jobs_read(tmp_path):
    text = "".join(path.read_text() for path in (ROOT / "rules").glob("*.smk"))
    named = {
        rule.partition(":")[0]: set(re.findall(r'(\w+)=outputs_of\("\1"\)', rule))
        for rule in text.split("\nrule ")
    }
    for job in load({"results": str(tmp_path)}, [])[1].plan.jobs.values():
        assert {path.partition("/")[0] for path in job.input_paths()} <= named[job.rule], job.rule


def test_embedding_asks_for_a_gpu_only_if_a_provider_needs_one(tmp_path):
    builders.csv_corpus(tmp_path / "calls", name="calls", speakers=4)
    networks.waveform_model(tmp_path / "model.onnx")
    system = {"type": "neural", "model": "model.onnx", "frontend": "waveform"}
    providers = ["CUDAExecutionProvider", "CPUExecutionProvider"]
    systems = {"cpu": system, "gpu": system | {"providers": providers}}
    experiment = {"task": "verification", "corpus": "calls", "methods": ["none"]}
    experiment |= {"protocol": {"enrolled": 4}, "systems": systems}
    corpora = {"calls": {"format": "csv", "path": "calls/corpus.csv"}}
    project = Project(tmp_path, {"shards": 1, "corpora": corpora, "experiments": {"e": experiment}})
    (tmp_path / "Snakefile").write_text(
        f"include: {str(ROOT / 'Snakefile')!r}\n"
        "use rule embed as shown with:\n"
        "    message: '{params.label} takes {resources.gpu} GPU'\n"
        "ruleorder: shown > embed\n"
    )
    said = project.attempt("--snakefile", "Snakefile", "--dry-run", "all").stdout
    assert sorted(re.findall(r"systems.(\w+) takes (\d) GPU", said)) == [("cpu", "0"), ("gpu", "1")]


@pytest.mark.parametrize(
    ("hours", "shards"), [(0, 1), (0.05, 1), (1, 4), (7, 8), (7.1, 8), (100, 32), (1000, 128)]
)
def test_the_shards_double_when_the_speech_quadruples(hours, shards):
    """By hand: the square root of 18 times the hours, to the nearest power of two."""
    assert shard_count("features", hours) == shards


def test_the_plan_follows_each_corpus_unless_shards_is_set(tmp_path):
    def jobs(speakers, **top):
        stm = {"format": "synthetic", "layout": "stm", "sessions": 2, "seconds": 18}
        experiment = {"task": "open_set", "corpus": "news", "world": "others"}
        experiment |= {"protocol": {"enrolled": 2, "unknown": 2}}
        experiment |= {"systems": {"gmm": {"type": "gmm"}}}
        corpora = {"news": stm | {"speakers": speakers}, "others": stm | {"speakers": 4}}
        config = {"results": str(tmp_path), "corpora": corpora, "experiments": {"e": experiment}}
        counts = Counter(job.rule for job in plan_config(config | top)[1].plan.jobs.values())
        return [counts[rule] for rule in ("features", "models", "scores")]

    assert jobs(4) == [1 + 1, 1, 1]
    assert jobs(2000) == [16 + 1, 4, 8]  # 20 hours
    assert jobs(2000, shards=3) == [3 + 3, 3, 3]
