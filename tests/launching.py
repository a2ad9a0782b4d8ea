"""Start the real Snakemake and the real command line."""

import os
import subprocess
import sys
from collections import Counter
from contextlib import chdir
from pathlib import Path

import yaml

from running import plan_config, run_config

ROOT = Path(__file__).parents[1]
SNAKEMAKE = [sys.executable, "-m", "snakemake", "--snakefile", str(ROOT / "Snakefile")]
WITHOUT_PLOTS = [sys.executable, str(ROOT / "tests" / "no_plots.py"), *SNAKEMAKE[3:]]


def scorenorm(*arguments, cwd=None, **options):
    command = [sys.executable, "-m", "scorenorm", *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True, **options)


def tables(results):
    """Every published CSV file."""
    paths = [*results.glob("*.csv"), *results.glob("*/*.csv")]
    assert results / "eer.csv" in paths
    return {str(path.relative_to(results)): path.read_text("utf-8") for path in paths}


class Project:
    """A working folder with a config, which tests edit in place between runs."""

    def __init__(self, folder, config):
        self.folder, self.config = folder, config
        self.environment = dict(os.environ)
        self.plots = False

    @property
    def results(self):
        return self.folder / self.config.get("results", "results")

    def command(self, *arguments, cores=2):
        text = yaml.safe_dump(self.config, sort_keys=False, allow_unicode=True)
        (self.folder / "config.yaml").write_text(text, "utf-8")
        start = SNAKEMAKE if self.plots else WITHOUT_PLOTS
        limit = ["--cores", str(cores)] if cores else []
        return [*start, "--configfile", "config.yaml", *limit, *arguments]

    def attempt(self, *arguments, cores=2, prefix=(), **options):
        return subprocess.run(
            [*prefix, *self.command(*arguments, cores=cores)],
            cwd=self.folder,
            env=self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            **options,
        )

    def start(self):
        """A run in a process group of its own."""
        return subprocess.Popen(
            self.command(),
            cwd=self.folder,
            env=self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )

    def run(self, *arguments, **options):
        """How many jobs of each rule ran, told by the logs that they wrote."""
        before = self._logs()
        done = self.attempt(*arguments, **options)
        assert done.returncode == 0, done.stdout
        self.output = done.stdout
        return Counter(path.parent.name for path, _ in self._logs() - before)

    def run_in_process(self):
        """As `run`, where the subject is the keys and not Snakemake. Publishing is not counted."""
        with chdir(self.folder):
            plan = plan_config(self.config, plots=self.plots)[1].plan
            missing = [job for job in plan.jobs.values() if not (plan.store / job.output).exists()]
            run_config(self.config, plots=self.plots)
        return Counter(job.rule for job in missing)

    def _logs(self):
        return {(path, path.stat().st_mtime_ns) for path in self.results.glob("logs/*/*.log")}
