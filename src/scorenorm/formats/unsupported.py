"""Names the file formats that are not read, each with a command that converts it."""

import re
import shlex
from typing import Literal, NoReturn

from scorenorm.errors import ScorenormError

Content = Literal["table", "vectors"]

PICKLE = "a Python pickle, which can run code and is never loaded"
PICKLED_ARRAY = "a numpy file of pickled objects, which can run code and are never loaded"
TORCH = "a PyTorch pickle, which can run code and is never loaded"
_HDF5, _JSON, _JSON_LINES = "an HDF5 file", "JSON", "JSON lines"
_NUMPY, _EXCEL, _PARQUET = "a numpy array, not text", "an Excel workbook", "a Parquet file"
_SIGNATURES = {
    _HDF5: rb"\x89HDF",
    PICKLE: rb"\x80[\x02-\x05]",
    TORCH: rb"PK\x03\x04.{26,300}data\.pkl",
    _EXCEL: rb"PK\x03\x04.{26}(\[Content_Types|xl/|docProps/|_rels/)",
    _NUMPY: rb"\x93NUMPY",
    _PARQUET: rb"PAR1\x15",
    _JSON_LINES: rb'\{\s*"[^\n]*\}\r?\n\{',
    _JSON: rb'\s*(\{\s*"|\[\s*[\[{"]|\[\s*-?\d+\.\d+, )',
}
_TO_CSV = "import pandas; pandas.%s.to_csv('out.csv', index=False)"
_TO_NPZ = "import numpy, %s; numpy.savez('out.npz', **%s)"
# Python statements that convert the file named `f`.
_CONVERTERS: dict[Content, dict[str, str]] = {
    "table": {
        # The layout of SIDEKIT's Scores.
        _HDF5: "import h5py; h = h5py.File(f); open('out.txt', 'w').writelines("
        "'%s %s %s\\n' % (m.decode(), t.decode(), s) "
        "for m, row, mask in zip(h['modelset'], h['scores'], h['score_mask']) "
        "for t, s, used in zip(h['segset'][:], row, mask) if used)",
        PICKLE: _TO_CSV % "DataFrame(pandas.read_pickle(f))",
        _NUMPY: "import numpy; numpy.savetxt('out.txt', numpy.load(f), '%s')",
        _JSON: _TO_CSV % "read_json(f, dtype=False)",
        _JSON_LINES: _TO_CSV % "read_json(f, dtype=False, lines=True)",
        _EXCEL: _TO_CSV % "read_excel(f, dtype=str)",
        _PARQUET: _TO_CSV % "read_parquet(f)",
    },
    "vectors": {
        _HDF5: _TO_NPZ % ("h5py", "h5py.File(f)"),
        PICKLE: _TO_NPZ % ("pickle", "pickle.load(open(f, 'rb'))"),
        TORCH: _TO_NPZ % ("torch", "torch.load(f, 'cpu')"),
        _JSON: _TO_NPZ % ("json", "json.load(open(f))"),
        PICKLED_ARRAY: "import numpy; a = numpy.load(f, allow_pickle=True); "
        "numpy.save('out.npy', a.tolist()) if getattr(a, 'ndim', 0) else numpy.savez('out.npz', "
        "**{k: numpy.array(v).tolist() "
        "for k, v in (a if hasattr(a, 'files') else a.item()).items()})",
    },
}


def refuse_unsupported(start: bytes, name: str, content: Content) -> None:
    """Fail if a file's first bytes show one of these formats."""
    for kind, signature in _SIGNATURES.items():
        if re.match(signature, start, re.DOTALL):
            refuse(kind, name, content)


def refuse(kind: str, name: str, content: Content) -> NoReturn:
    wanted = "a text table" if content == "table" else "an .npz file with one vector per id"
    message = f"{name}: this is {kind}. Convert it to {wanted}"
    if statement := _CONVERTERS[content].get(kind):
        trust = ", if you trust it" if "pickle" in kind else ""
        command = f'python -c "import sys; f = sys.argv[1]; {statement}" {shlex.quote(name)}'
        raise ScorenormError(f"{message}{trust}, with a line such as:\n{command}")
    raise ScorenormError(f"{message}.")
