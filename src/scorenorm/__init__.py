"""Which score normalisation, at which cohort size, and is the difference real?

Names load on first use, since every job of the workflow imports this package.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from scorenorm.errors import ScorenormError, ScorenormWarning
    from scorenorm.features.lpcc import lpcc
    from scorenorm.features.mfcc import mfcc
    from scorenorm.formats.audio import read_audio
    from scorenorm.metrics.detection import (
        actual_dcf,
        cllr,
        det_curve,
        dir_curve,
        eer,
        min_cllr,
        min_dcf,
        miss_rate_at,
        rocch_eer,
    )
    from scorenorm.models.gmm import Gmm, score_gmms
    from scorenorm.models.gmm_training import fit_gmm
    from scorenorm.norms.formulas import (
        asnorm1,
        asnorm2,
        cn,
        hnorm,
        snorm,
        tnorm,
        tznorm,
        ucn,
        wmn,
        znorm,
        ztnorm,
    )
    from scorenorm.recogniser.api import Match, Recogniser
    from scorenorm.scores import RawScores

__all__ = [
    "Gmm", "Match", "RawScores", "Recogniser", "ScorenormError", "ScorenormWarning",
    "actual_dcf", "asnorm1", "asnorm2",
    "cllr", "cn", "det_curve", "dir_curve", "eer", "fit_gmm", "hnorm", "lpcc", "mfcc", "min_cllr",
    "min_dcf", "miss_rate_at", "read_audio", "rocch_eer", "score_gmms", "snorm", "tnorm", "tznorm",
    "ucn", "wmn", "znorm", "ztnorm",
]  # fmt: skip

# The lightest first, since a name is looked for in each in turn.
_MODULES = (
    *("errors", "scores", "norms.formulas", "recogniser.api", "metrics.detection", "formats.audio"),
    *("features.mfcc", "features.lpcc", "models.gmm", "models.gmm_training"),
)


def __getattr__(name: str) -> Any:
    if name in __all__:
        for module in _MODULES:
            if value := getattr(import_module(f"{__name__}.{module}"), name, None):
                globals()[name] = value
                return value
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
