"""What a threshold does in a condition that the cohort, or the whole benchmark, has not met.

CONFIG has one experiment with one system, `stress` and `augment`. Each condition of `augment` is
left out in turn: of `augment` alone, and of `stress` too. The recommended row and threshold are
applied to the same speakers in that condition. Vectors in the config's results are reused, and its
tables are left as they are.
"""

import argparse
from pathlib import Path

from scorenorm.evaluation.scored_run import Candidate, ScoredRun
from scorenorm.pipeline.config.check import check_config
from scorenorm.pipeline.config.files import read_config_file
from scorenorm.pipeline.plan.workflow import plan_workflow
from scorenorm.pipeline.workflow.runner import run_with_inputs
from scorenorm.scores import NONTARGET, TARGET
from scorenorm.store.jobs import map_inputs

import measure  # noqa: F401


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("config", type=Path)
    config = read_config_file(parser.parse_args().config)
    [given] = config["experiments"].values()
    given |= {"bootstrap_draws": 0}  # intervals take time, and change no choice
    stress, augment = given["stress"], given["augment"]

    def without(conditions, left_out):
        return [each for each in conditions if each != left_out]

    experiments = {
        "all": given,
        "plain": given | {"stress": [], "augment": []},
        "stressed": given | {"augment": []},
    }
    for each in augment:
        experiments[f"stressed {each}"] = given | {"augment": without(augment, each)}
        experiments[f"unmet {each}"] = experiments[f"stressed {each}"] | {
            "stress": without(stress, each)
        }
    workflow = plan_workflow(check_config(config | {"experiments": experiments}))
    plan, runs = workflow.plan, {entry["experiment"]: entry for entry in workflow.scores}

    def opened(outputs):
        return map_inputs(lambda path: run_with_inputs(plan, plan.jobs[path]), outputs)

    def rates(chooser, scorer, pair):
        [chosen] = opened(runs[chooser]["conclusion"]).json("recommendation")
        row = Candidate(chosen["method"], chosen["cohort_size"])
        pairs = {(e["enrol_condition"], e["test_condition"]): e for e in runs[scorer]["stressed"]}
        run = ScoredRun(*opened([pairs[pair][key] for key in ("protocol", "raw", "methods")]))
        accepted, label = run.scores(*row) >= chosen["threshold"], run.decisions.label
        false_alarms, misses = (
            accepted[label == NONTARGET].mean(),
            1 - accepted[label == TARGET].mean(),
        )
        return str(row), f"{100 * false_alarms:.1f} ({100 * misses:.0f})"

    print("False alarms (and misses), %\n")
    print("| Condition | The benchmark has it in | Row | Tests in it | Both sides in it |")
    print("|---|---|---|---|---|")
    for each in augment:
        cases = {
            "`stress` and `augment`": ("all", "all"),
            "`stress` alone": (f"stressed {each}", f"stressed {each}"),
            "Neither, but has the others": (f"unmet {each}", f"stressed {each}"),
            "Neither, and has no others": ("plain", "stressed"),
        }
        for case, names in cases.items():
            (row, one), (_, both) = (rates(*names, (side, each)) for side in ("clean", each))
            print(f"| `{each}` | {case} | {row} | {one} | {both} |", flush=True)


if __name__ == "__main__":
    main()
