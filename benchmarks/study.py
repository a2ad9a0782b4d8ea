"""The cost of a study against that of its systems run alone, in CPU time of all jobs.

Usage: study.py CONFIG. The config has one experiment. Fusions are part of the study only.
"""

import json
import resource
import sys
import tempfile
from pathlib import Path

import yaml
from workflow import run


def cpu_seconds(folder, config):
    def used():
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    folder.mkdir()
    (folder / "config.json").write_text(json.dumps(config))
    before = used()
    run(folder / "config.json", folder / "results")
    return used() - before


if __name__ == "__main__":
    config = yaml.safe_load(Path(sys.argv[1]).read_text())
    [(name, experiment)] = config["experiments"].items()
    with tempfile.TemporaryDirectory() as scratch:
        alone = {}
        for system, settings in experiment["systems"].items():
            if settings["type"] != "fusion":
                single = {"experiments": {name: experiment | {"systems": {system: settings}}}}
                alone[system] = cpu_seconds(Path(scratch, str(len(alone))), config | single)
        whole = cpu_seconds(Path(scratch, "study"), config)
    print("| Run | CPU seconds |\n|---|---|")
    for run_name, seconds in (alone | {"the study": whole}).items():
        print(f"| {run_name} | {seconds:.0f} |")
    print(f"\nThe study over the sum: {whole / sum(alone.values()):.2f} (target: at most 2)")
