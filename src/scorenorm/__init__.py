"""Which score normalisation, at which cohort size, and is the difference significant?

Names load on first use, since every job of the workflow imports this package.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from scorenorm.user_cache import ensure_writable_cache

ensure_writable_cache()

if TYPE_CHECKING:
    from scorenorm.audio.recording import Recording, read_audio
    from scorenorm.errors import ScorenormError, ScorenormWarning
    from scorenorm.features.lpcc import lpcc
    from scorenorm.features.mfcc import mfcc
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
    from scorenorm.report.notebook import load_results, read_trials, read_vectors
    from scorenorm.report.plots.det import plot_det
    from scorenorm.scores import RawScores

__all__ = [
    "Gmm", "Match", "RawScores", "Recogniser", "Recording", "ScorenormError", "ScorenormWarning",
    "actual_dcf", "asnorm1", "asnorm2", "cllr", "cn", "det_curve", "dir_curve", "eer", "fit_gmm",
    "hnorm", "load_results", "lpcc", "mfcc", "min_cllr", "min_dcf", "miss_rate_at", "plot_det",
    "read_audio", "read_trials", "read_vectors", "rocch_eer", "score_gmms", "snorm", "tnorm",
    "tznorm", "ucn", "wmn", "znorm", "ztnorm",
]  # fmt: skip

# The lightest first, since a name is looked for in each in turn.
_MODULES = (
    *("errors", "scores", "norms.formulas", "recogniser.api", "metrics.detection"),
    *("audio.recording", "features.mfcc", "features.lpcc", "models.gmm", "models.gmm_training"),
)
# Looked up directly: the modules above are slow to import, and may hold a namesake.
_FOR_NOTEBOOKS = dict.fromkeys(["load_results", "read_trials", "read_vectors"], "report.notebook")
_FOR_NOTEBOOKS["plot_det"] = "report.plots.det"


def __getattr__(name: str) -> Any:
    if name in __all__:
        for module in [_FOR_NOTEBOOKS[name]] if name in _FOR_NOTEBOOKS else _MODULES:
            if value := getattr(import_module(f"{__name__}.{module}"), name, None):
                globals()[name] = value
                return value
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
