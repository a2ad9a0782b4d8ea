"""Opens ONNX models with onnxruntime, which planning imports only for a model it has not seen."""

import os
import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from scorenorm.errors import ScorenormError
from scorenorm.store.digests import FileCache, file_digest
from scorenorm.user_cache import cache_folder

CPU = "CPUExecutionProvider"
FLOAT32 = "tensor(float)"
# Earlier versions miscount the last window of an average pooling, which CAM++ has.
OLDEST_VERSION = (1, 29)


class Tensor(NamedTuple):
    name: str
    element_type: str
    shape: list[int | None]  # None for an axis of any length

    def __str__(self) -> str:
        return f"{self.name!r} ({', '.join(str(length or 'any') for length in self.shape)})"


class Signature(NamedTuple):
    inputs: list[Tensor]
    outputs: list[Tensor]
    metadata: dict[str, str]


def open_session(model: bytes, providers: Sequence[str] = (), threads: int = 1) -> Any:
    """An `InferenceSession` on exactly these providers, or by default the CPU."""
    onnxruntime = _onnxruntime()
    available = onnxruntime.get_available_providers()
    if missing := [name for name in providers if name not in available]:
        raise ScorenormError(
            f"onnxruntime has no provider {missing[0]!r} here, only {', '.join(available)}. "
            "For a GPU, install onnxruntime-gpu in its place."
        )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.enable_mem_pattern = False  # it would keep a plan for every length of audio
    options.log_severity_level = 4  # errors are raised as well
    # Weights in another file must not load, since a change to them would go unnoticed.
    options.add_session_config_entry(
        "session.model_external_initializers_file_folder_path", os.devnull
    )
    try:
        session = onnxruntime.InferenceSession(
            model, options, list(providers) or [CPU], enable_fallback=False
        )
    except Exception as error:  # onnxruntime's errors share no other base
        on = f" on {', '.join(providers)}" if providers else ""
        raise ScorenormError(
            f"onnxruntime cannot load the model{on}. It must be one whole ONNX file that holds its "
            "own weights: download it again (a Git clone needs `git lfs pull`), or export it. For "
            f"a checkpoint, use `extractor: module:function`. {error}"
        ) from error
    # A provider whose libraries do not load is dropped without an exception.
    if failed := [name for name in providers if name not in session.get_providers()]:
        raise ScorenormError(
            f"onnxruntime could not start {failed[0]!r}. Check the GPU, its driver, and the CUDA "
            "and cuDNN libraries. To use the CPU, remove `providers`."
        )
    return session


def read_signature(path: str) -> Signature:
    inputs, outputs, metadata = remembered(path, _signature)
    return Signature([Tensor(*each) for each in inputs], [Tensor(*e) for e in outputs], metadata)


def remembered(path: str, compute: Callable[[Path], Any]) -> Any:
    """A JSON value of a model's file, kept in the user's cache until the file changes."""
    status = os.stat(path)
    return _remembered(os.path.abspath(path), compute, status.st_ino, status.st_ctime_ns)


@lru_cache(maxsize=16)  # every variant of a sweep asks again, and a new file is not kept on disk
def _remembered(path: str, compute: Callable[[Path], Any], *_stamp: int) -> Any:
    file = Path(cache_folder(), f"scorenorm/model{compute.__name__}.json")
    cache = FileCache(file, file_digest(__file__))
    value = cache.value(path, compute)
    cache.save()
    return value


def _signature(path: Path) -> Signature:
    def described(argument: Any) -> Tensor:
        shape = [n if isinstance(n, int) and n > 0 else None for n in argument.shape]
        return Tensor(argument.name, argument.type, shape)

    try:
        session = open_session(path.read_bytes())
    except ScorenormError as error:
        raise ScorenormError(f"{path}: {error}") from None
    return Signature(
        list(map(described, session.get_inputs())),
        list(map(described, session.get_outputs())),
        session.get_modelmeta().custom_metadata_map,
    )


def _onnxruntime() -> Any:
    # Read on import. Otherwise onnxruntime reports its use to its maker.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    try:
        import onnxruntime
    except ModuleNotFoundError:
        raise ScorenormError(
            "an ONNX model needs onnxruntime. Run `pip install onnxruntime`, or use Python 3.14 "
            "or earlier if it has no build for yours."
        ) from None
    # pip does not hold onnxruntime-gpu to this package's requirement.
    if tuple(map(int, re.findall(r"\d+", onnxruntime.__version__))) < OLDEST_VERSION:
        raise ScorenormError(
            f"onnxruntime {onnxruntime.__version__} computes some models wrongly. Upgrade it, or "
            f"onnxruntime-gpu, to {'.'.join(map(str, OLDEST_VERSION))} or later."
        )
    return onnxruntime
