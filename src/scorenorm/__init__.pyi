# The public names. `__init__.py` imports each of them from here on first use.

from .audio.recording import Recording, read_audio
from .errors import ScorenormError, ScorenormWarning
from .features.lpcc import lpcc
from .features.mfcc import mfcc
from .metrics.detection import (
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
from .models.gmm import Gmm, score_gmms
from .models.gmm_training import fit_gmm
from .norms.formulas import (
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
from .pipeline.workflow.bundled import snakefile
from .recogniser.api import Recogniser
from .recogniser.bundle import Match
from .report.notebook import load_results, read_trials, read_vectors
from .report.plots.det import plot_det
from .scores import RawScores

__all__ = [
    "Gmm", "Match", "RawScores", "Recogniser", "Recording", "ScorenormError", "ScorenormWarning",
    "actual_dcf", "asnorm1", "asnorm2", "cllr", "cn", "det_curve", "dir_curve", "eer", "fit_gmm",
    "hnorm", "load_results", "lpcc", "mfcc", "min_cllr", "min_dcf", "miss_rate_at", "plot_det",
    "read_audio", "read_trials", "read_vectors", "rocch_eer", "score_gmms", "snakefile",
    "snorm", "tnorm", "tznorm", "ucn", "wmn", "znorm", "ztnorm",
]  # fmt: skip
