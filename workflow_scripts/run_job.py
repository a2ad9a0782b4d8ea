import sys

library, output, log = sys.argv[1:]
sys.path.append(library)  # a conda environment holds only the dependencies

from scorenorm.process import tune_process  # noqa: E402

tune_process()

from scorenorm.pipeline.workflow.runner import run_planned_job  # noqa: E402

run_planned_job(output, log)
