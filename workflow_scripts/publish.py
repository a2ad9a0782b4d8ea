import sys

library, results, name, key, log = sys.argv[1:]
sys.path.append(library)  # a conda environment holds only the dependencies

from scorenorm.pipeline.workflow.publish import publish_planned  # noqa: E402

publish_planned(results, name, key, log)
