"""Into how many jobs a stage is split, unless the config sets `shards`."""

import math

# Roughly the work on an hour of speech, in multiples of the cost of starting a job.
_WORK_PER_HOUR = {"synthesise": 10, "features": 18, "embed": 60, "models": 1, "scores": 4}
_USUAL_WORK = 4


def shard_count(rule: str, hours: float) -> int:
    """The power of two nearest to the square root of the work.

    The square root balances the cost of starting the jobs against the length of each. The count
    doubles only when the speech quadruples, so that a new file rarely changes it.
    """
    work = hours * _WORK_PER_HOUR.get(rule, _USUAL_WORK)
    return 2 ** round(math.log(max(work, 1), 4))
