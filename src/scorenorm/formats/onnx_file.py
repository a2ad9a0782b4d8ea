"""The inputs, outputs and metadata of an ONNX file.

Planning needs them, and both onnx and onnxruntime import numpy, so the file is read as plain
Protocol Buffers. The field numbers are those of onnx.proto.
"""

import os
from collections import defaultdict
from functools import lru_cache
from typing import Any, NamedTuple

from google.protobuf.empty_pb2 import Empty
from google.protobuf.message import DecodeError
from google.protobuf.unknown_fields import UnknownFieldSet

from scorenorm.errors import ScorenormError

MAX_BYTES = 2**31 - 1  # of any Protocol Buffers message
FLOAT32 = 1


class Tensor(NamedTuple):
    name: str
    element_type: int
    shape: tuple[int | None, ...]  # None for an axis of any length

    def __str__(self) -> str:
        return f"{self.name!r} ({', '.join(str(length or 'any') for length in self.shape)})"


class Signature(NamedTuple):
    inputs: list[Tensor]
    outputs: list[Tensor]
    metadata: dict[str, str]


def read_signature(path: str) -> Signature:
    status = os.stat(path)
    if status.st_size > MAX_BYTES:
        raise ScorenormError(f"{path}: an ONNX file holds at most 2 GB, so this is not one.")
    return _read(path, status.st_ino, status.st_size, status.st_ctime_ns)


@lru_cache(maxsize=16)  # every variant of a sweep asks again
def _read(path: str, *_stamp: int) -> Signature:
    with open(path, "rb") as file:
        content = file.read()
    try:
        model = _fields(content)
        graph = _fields(model[7][0])
        weights = [_fields(tensor) for tensor in graph[5]]
        # Older exporters list the weights among the inputs.
        constants = {name.decode() for tensor in weights for name in tensor[8]}
        signature = Signature(
            [tensor for tensor in map(_tensor, graph[11]) if tensor.name not in constants],
            list(map(_tensor, graph[12])),
            {_text(entry[1]): _text(entry[2]) for entry in map(_fields, model[14])},
        )
    except (DecodeError, IndexError, TypeError, AttributeError, UnicodeDecodeError):
        raise ScorenormError(
            f"{path}: not an ONNX model, or cut off. Download it again (a Git clone needs `git lfs "
            "pull`). For a checkpoint, export it to ONNX or use `extractor: module:function`."
        ) from None
    if any(tensor[14] == [1] for tensor in weights):
        raise ScorenormError(
            f"{path}: its weights are in another file, so a change to them would go unnoticed. "
            "Save it as one file, with `onnx.save(onnx.load(path), new_path)`."
        )
    return signature


def _fields(message: bytes) -> defaultdict[int, list[Any]]:
    fields = defaultdict(list)
    for field in UnknownFieldSet(Empty.FromString(message)):
        fields[field.field_number].append(field.data)
    return fields


def _text(values: list[bytes]) -> str:
    return b"".join(values).decode()


def _tensor(message: bytes) -> Tensor:
    value = _fields(message)
    tensor = _fields(b"".join(_fields(value[2][0])[1]))
    lengths = [sum(_fields(axis)[1]) for axis in _fields(b"".join(tensor[2]))[1]]
    # Some exporters write a free axis as -1, which is read here as a huge unsigned number.
    shape = tuple(length if 0 < length < 2**63 else None for length in lengths)
    return Tensor(_text(value[1]), sum(tensor[1]), shape)
