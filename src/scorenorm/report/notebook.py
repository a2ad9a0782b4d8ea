"""Results, vectors and trial lists as DataFrames."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from scorenorm.errors import ScorenormError, likely_meant, warn
from scorenorm.evaluation.stored_results import find_run, finished_receipt
from scorenorm.formats import trials as trial_files
from scorenorm.formats import vectors as vector_files
from scorenorm.report.frames import COLUMN_TYPES, read_table, table_frame
from scorenorm.scores import LABEL_NAMES
from scorenorm.store.digests import file_digest
from scorenorm.store.published import RESULTS


class Results:
    """A finished run. Each table is an attribute named as its CSV file, and an item of `tables`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.absolute()
        # The tables of a folder that was copied without its store still open.
        copied = (folder / RESULTS).is_file() and not (folder / "store").exists()
        self._receipt = None if copied else finished_receipt(folder)
        self.tables: dict[str, pd.DataFrame] = {name: self._read(name) for name in COLUMN_TYPES}

    def __getattr__(self, name: str) -> pd.DataFrame:
        if name not in COLUMN_TYPES:
            raise AttributeError(f"there is no table `{name}`. {likely_meant(name, COLUMN_TYPES)}")
        return self.tables[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.tables]

    def __repr__(self) -> str:
        return f"<Results in {str(self.folder)!r}: {', '.join(self.tables)}>"

    def scores(
        self,
        experiment: str,
        system: str,
        method: str,
        cohort_size: int | None = None,
        *,
        variant: str | None = None,
        repeat: int = 0,
    ) -> pd.DataFrame:
        """The trials behind a row of `eer`, as `scorenorm export` prints them.

        The columns are `model`, `test`, `score`, `label` and, where scores can be calibrated on
        held-out speakers, the natural log-likelihood ratio `llr`. An open set has one row per
        test, with its top-scoring model, and a third label, "misidentified". `cohort_size` and
        `variant` may be left out where there is only one. `load_results` has an example.
        """
        if finished_receipt(self.folder) != self._receipt:
            raise ScorenormError(f"{self.folder} has changed. Call `load_results` again.")
        run = find_run(self.folder, experiment, system, variant, repeat)
        normalised, size = run.row(method, None if pd.isna(cohort_size) else cohort_size)
        trials, decisions = run.trials(), run.decisions()
        pairs = _pairs(trials.models.ids, decisions.model, trials.tests.ids, decisions.test)
        pairs = pairs.assign(score=normalised.scores(size), label=_labels(decisions.label))
        llrs = run.llrs(method, size)
        return pairs if llrs is None else pairs.assign(llr=llrs)

    def _read(self, name: str) -> pd.DataFrame:
        path = self.folder / f"{name}.csv"
        if not (path.name in self._receipt.files if self._receipt else path.exists()):
            return table_frame(name, [])  # an older version did not write it
        table = read_table(name, path)
        if self._receipt and file_digest(path) != self._receipt.files[path.name]:
            warn(f"{path} has been edited since the run. Run the workflow again to restore it.")
        return table


def load_results(folder: str | Path = "results") -> Results:
    """Open a results folder, of this version or an earlier one.

    Each CSV file becomes a DataFrame with the same name and columns: `.eer`, `.best`, `.systems`
    and so on. Columns that end in `_pct` are in percent. Names are text, a blank number is
    missing, and `ties` and `tied_sizes` hold lists. `.scores(...)` gives the trials behind a row.

    >>> _ = Path("eer.csv").write_text("system,method,cohort_size,eer_pct\\n007,asnorm1,200,9.5\\n")
    >>> results = load_results(".")
    >>> results.eer[["system", "method", "cohort_size", "eer_pct"]]
      system   method  cohort_size  eer_pct
    0    007  asnorm1          200      9.5
    >>> trials = results.scores("mixed", "007", "asnorm1", 200)  # doctest: +SKIP
    """
    return Results(Path(folder).expanduser())


def read_vectors(path: str | Path, *, ids: str | Path | None = None) -> pd.DataFrame:
    """Embeddings as float32 of shape (vectors, dimensions), indexed by id.

    Reads what the workflow reads, such as a Kaldi ark, an .npz, or an .npy with a list of `ids`.

    >>> np.savez("vectors.npz", ann=[1.0, 0.0], bob=[0.6, 0.8])
    >>> vectors = read_vectors("vectors.npz")
    >>> print(vectors.loc["ann"] @ vectors.loc["bob"])
    0.6
    """
    names, values = vector_files.read_vectors(path, ids=ids)
    return pd.DataFrame(values, index=pd.Index(names, name="id"), copy=False)


def read_trials(path: str | Path, *, columns: str | None = None) -> pd.DataFrame:
    """A trial list with a row per line: `model`, `test` and, if the file has one, `label`.

    Reads VoxCeleb's, Kaldi's and NIST's layouts, as the workflow does. A label is "target" or
    "nontarget". `columns` gives the order where it is ambiguous, as in "label,model,test".

    >>> _ = Path("trials.txt").write_text("1 ann call1\\n0 bob call1\\n")
    >>> read_trials("trials.txt")
      model   test      label
    0   ann  call1     target
    1   bob  call1  nontarget
    """
    listed = trial_files.read_trials(path, columns=columns, need_labels=False)
    pairs = _pairs(listed.model_ids, listed.model, listed.test_ids, listed.test)
    return pairs if listed.target is None else pairs.assign(label=_labels(listed.target))


def _pairs(model_ids: list[str], model: Any, test_ids: list[str], test: Any) -> pd.DataFrame:
    return pd.DataFrame({"model": pd.Index(model_ids)[model], "test": pd.Index(test_ids)[test]})


def _labels(codes: Any) -> pd.Series:
    return pd.Series(np.asarray(codes, np.int8)).map(LABEL_NAMES)
