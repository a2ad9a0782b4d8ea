"""The front ends, and which one a model needs. Planning uses it, so no numpy."""

from typing import Literal, NamedTuple, get_args

from scorenorm.errors import ScorenormError, warn
from scorenorm.models.neural.runtime import FLOAT32, Signature, read_signature

Frontend = Literal["wespeaker", "3d-speaker", "waveform"]
RATE = 16_000
BINS = 80
WESPEAKER_INPUT, WESPEAKER_OUTPUT = "feats", "embs"
_OTHER_TOOLKITS = "For any other model, use `extractor: module:function`."


class Scaling(NamedTuple):
    full_scale: int  # of the samples
    subtracts_mean: bool  # of each filterbank bin


SCALINGS = {
    "wespeaker": Scaling(32768, True),
    "3d-speaker": Scaling(1, True),
    "waveform": Scaling(1, False),
}
# The metadata that sherpa-onnx's exporters write, and what each value means there.
_STATED: dict[str, dict[str, int]] = {
    "normalize_samples": {"0": 32768, "1": 1},
    "feature_normalize_type": {"global-mean": True, "": False},
}


def scaling_of(frontend: Frontend, metadata: dict[str, str]) -> Scaling:
    """The front end's, except where the model's metadata says otherwise.

    An absent key says nothing: WeSpeaker's exports omit the mean that their models need.
    """
    full_scale, subtracts_mean = (
        meanings[metadata[key]] if key in metadata else usual
        for (key, meanings), usual in zip(_STATED.items(), SCALINGS[frontend], strict=True)
    )
    return Scaling(full_scale, bool(subtracts_mean))


def frontend_of(path: str, given: Frontend | None = None) -> Frontend:
    """The front end that the model shows, or else the `given` one.

    It never guesses: a wrong front end gives plausible but worse vectors, and no error.
    """
    signature = read_signature(path)
    _require_extractor(signature, path)
    [source] = signature.inputs
    shown = _shown(signature)
    if given is None:
        if shown is None:
            raise ScorenormError(
                f"{path}: it does not show which front end it was trained with, and a wrong one "
                "gives worse vectors without any error. Set `frontend` (--frontend on the command "
                f"line) to `wespeaker` or `3d-speaker`. {_OTHER_TOOLKITS}"
            )
        return shown
    if (given == "waveform") != (shown == "waveform"):
        raise ScorenormError(
            f"{path}: its input {source} does not fit the `{given}` front end. Remove `frontend`."
        )
    if shown not in (None, given):
        warn(f"{path} looks like a `{shown}` model, but gets the `{given}` front end as asked.")
    return given


def _require_extractor(signature: Signature, path: str) -> None:
    inputs, outputs, metadata = signature
    shapes = [[None], [None, BINS], [None, None]]
    if not (
        len(inputs) == 1
        and inputs[0].element_type == FLOAT32
        and inputs[0].shape[1:] in shapes
        and inputs[0].shape[0] in (1, None)
    ):
        raise ScorenormError(
            f"{path}: it takes {', '.join(map(str, inputs)) or 'nothing'}, but must take one "
            f"float32 input of any length: (1, frames, {BINS}) or (1, samples). {_OTHER_TOOLKITS}"
        )
    if len(outputs) != 1 and WESPEAKER_OUTPUT not in [output.name for output in outputs]:
        raise ScorenormError(
            f"{path}: it gives {', '.join(map(str, outputs)) or 'nothing'}. Export it with one "
            f"output, or name the speaker vector `{WESPEAKER_OUTPUT}`."
        )
    if (rate := metadata.get("sample_rate", str(RATE))) != str(RATE):
        raise ScorenormError(
            f"{path}: it expects audio at {rate} Hz, but the front ends work at {RATE} Hz. "
            + _OTHER_TOOLKITS
        )
    for key, meanings in _STATED.items():
        if key in metadata and metadata[key] not in meanings:
            raise ScorenormError(
                f"{path}: its `{key}` is {metadata[key]!r}, which no front end here computes. "
                + _OTHER_TOOLKITS
            )


def _shown(signature: Signature) -> Frontend | None:
    [source], outputs, metadata = signature
    if len(source.shape) == 2:
        return "waveform"
    if framework := metadata.get("framework", "").lower():
        return next((name for name in get_args(Frontend)[:2] if name == framework), None)
    named = source.name == WESPEAKER_INPUT and WESPEAKER_OUTPUT in [each.name for each in outputs]
    return "wespeaker" if named else None
