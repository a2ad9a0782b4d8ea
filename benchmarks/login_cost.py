"""What checking the text costs, in CPU time on one thread.

It runs the first experiment of a prompted config with and without wrong texts, and then times
`verify` against the features and the alignments that T-norm needs in any case. Jobs run in this
process, so the start of each, which would lower the first ratio, is left out.

    python benchmarks/login_cost.py prompted.yaml
"""

import argparse
import logging
import tempfile
import time
import warnings
from pathlib import Path

from measure import best_seconds

# isort: split
import numpy as np
import yaml

from scorenorm import Recogniser, Recording
from scorenorm.corpora.recordings import recording_of
from scorenorm.evaluation.stored_results import find_run
from scorenorm.features.front_end import FrontEnd
from scorenorm.models.hmm.sentence import Sentence
from scorenorm.pipeline.config.check import check_config
from scorenorm.pipeline.plan.workflow import plan_workflow
from scorenorm.pipeline.workflow.publish import publish
from scorenorm.pipeline.workflow.runner import run_with_inputs
from scorenorm.pipeline.workflow.session import publications_of
from scorenorm.protocols.segments import load_segments
from scorenorm.recogniser.build import build_bundle
from scorenorm.store.published import RESULTS


def benchmark_seconds(config, known):
    """Of all jobs. `known` has the seconds of those that an earlier config ran."""
    checked = check_config(config)
    workflow = plan_workflow(checked)
    for output, job in workflow.plan.jobs.items():
        started = time.process_time()
        run_with_inputs(workflow.plan, job)
        known.setdefault(output, time.process_time() - started)
    publication = publications_of(workflow)[RESULTS]
    publish(publication, checked.results, {RESULTS: publication.key})
    return sum(known[output] for output in workflow.plan.jobs)


def time_verify(results, experiment, system):
    bundle = build_bundle(results, experiment, system=system, method="tnorm")
    login, scorer = Recogniser(bundle), bundle.systems[""].scorer
    run, rate = find_run(results, experiment, system), scorer.settings["rate"]
    rows = [
        test.pieces[0][0] for test in load_segments(run.artifact(run.entry["protocol"]), "test")
    ]
    calls = [(recording_of(row).samples(rate), row.text) for row in rows[:: len(rows) // 30]]
    front_end, models = (
        FrontEnd(scorer.settings["features"], rate),
        np.arange(2 + len(scorer.members)),
    )
    sentences = [Sentence.of(scorer.hmms.pronounce(text)) for _, text in calls]

    def verify():
        for samples, text in calls:
            login.verify(login.speakers[0], Recording(samples, rate=rate), text=text)

    def alone():
        for (samples, _), sentence in zip(calls, sentences, strict=True):
            scorer.hmms._bank.align(front_end.frames(front_end.piece(samples)), sentence, models)

    whole, part = (1000 * each / len(calls) for each in best_seconds(verify, alone))
    print(
        f"verify, with a cohort of {len(scorer.members)} and {bundle.text.rule.method} for the "
        f"text: {whole:.1f} ms. Features and alignments alone: {part:.1f} ms. "
        f"Ratio {whole / part:.2f}"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("config", type=Path, help="with an `hmm` system first, and `tnorm`")
    config = yaml.safe_load(parser.parse_args().config.read_text())
    name, experiment = next(iter(config["experiments"].items()))
    used = {key: config["corpora"][key] for key in (experiment["corpus"], experiment["world"])}
    warnings.simplefilter("ignore")
    logging.disable()
    with tempfile.TemporaryDirectory() as results:
        common, known = {"results": results, "corpora": used}, {}
        # The first pays for the imports, and the last only publishes its results again.
        checking, without, _ = (
            benchmark_seconds(
                common | {"experiments": {name: experiment | {"wrong_texts": tried}}}, known
            )
            for tried in (True, False, True)
        )
        print(
            f"Benchmark: {without:.1f} s without wrong texts, and {checking:.1f} s with them. "
            f"Ratio {checking / without:.2f}"
        )
        time_verify(Path(results), name, next(iter(experiment["systems"])))


if __name__ == "__main__":
    main()
