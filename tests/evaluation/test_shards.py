from builders import embeddings
from running import plan_config, run_config


def test_an_evaluation_in_shards_gives_the_same_tables(tmp_path, monkeypatch):
    files = embeddings(tmp_path)
    system = {"type": "embeddings", "vectors": str(files.vectors), "cohort": str(files.cohort)}
    experiment = {"task": "verification", "trials": str(files.trials), "systems": {"a": system}}
    experiment |= {"speakers": str(files.utt2spk), "bootstrap_draws": 100}
    experiment |= {"methods": ["snorm", "cn", "asnorm1", "znorm"], "cohort_sizes": [2, 5, 20]}
    config = {"results": str(tmp_path / "results"), "experiments": {"e": experiment}}
    [whole] = run_config(config, until="conclude")
    monkeypatch.setattr("scorenorm.pipeline.plan.evaluation.SCORES_PER_SHARD", 80_000)
    jobs = plan_config(config)[1].plan.jobs.values()
    assert sum(job.rule == "evaluate" for job in jobs) == 4
    [sharded] = run_config(config, until="conclude")
    assert [sharded.file(name) for name in whole.members] == list(map(whole.file, whole.members))
