"""A small prompted experiment on synthetic digit pairs, with an HMM's and a network's voice."""

from builders import synthetic_corpus
from networks import filterbank_model


def login_config(folder, systems=(), **keys):
    if not (folder / "yoho").exists():
        synthetic_corpus(folder / "yoho", "yoho", speakers=20)
        synthetic_corpus(folder / "timit", "timit")
        filterbank_model(folder / "tiny.onnx")
    voice = {"type": "neural", "model": str(folder / "tiny.onnx")}
    experiment = {
        "task": "prompted",
        "corpus": "yoho",
        "world": "timit",
        "protocol": {"cohort_speakers": 4, "speakers": 14},
        "systems": dict(systems) or {"hmm": {"type": "hmm", "gaussians": 2}, "voice": voice},
        "cohort_sizes": [4],
        "bootstrap_draws": 100,
        "false_alarm_rate": 0.02,
    }
    corpora = {name: {"format": name, "path": str(folder / name)} for name in ("yoho", "timit")}
    experiments = {"digits": experiment | keys}
    return {"results": str(folder / "results"), "corpora": corpora, "experiments": experiments}
