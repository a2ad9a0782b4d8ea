"""What a plug-in class has learnt, as plain arrays, and the calls of its `fit` and `apply`."""

import ast
import inspect
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from textwrap import dedent
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from scorenorm.arrays import Indices, Vector
from scorenorm.calibration.inputs import COHORT_MEAN, FusionInput
from scorenorm.errors import ScorenormError
from scorenorm.norms.blind_columns import Columns
from scorenorm.norms.evidence import Evidence
from scorenorm.norms.needs import Need
from scorenorm.norms.normalised import require_finite
from scorenorm.norms.plugin_input import (
    Described,
    PluginInput,
    blinded,
    input_of_call,
    returned_scores,
)
from scorenorm.store.artifact import Artifact, ArtifactWriter
from scorenorm.store.digests import digest_of
from scorenorm.store.user_code import blaming

CHECKED_TRIALS = 100


@dataclass(frozen=True, eq=False)
class PluginFit:
    """Holds no code. Every `apply` is of a new instance that has only these attributes."""

    name: str  # as module:Class
    class_name: str  # which differs from that only for an alias
    system: str
    attributes: Mapping[str, NDArray[Any]]
    code: str  # see `code_digest`
    needs: Sequence[Need]  # all that the system offered it
    given: Sequence[FusionInput] = ()  # the columns of its tables, if `apply` reads them
    cohort_table: Columns | None = None  # likewise

    @classmethod
    def fit(
        cls, name: str, evidence: Evidence, system: str, measures: Sequence[FusionInput]
    ) -> Self:
        raw, trials = evidence.raw_of(system), evidence.trials
        assert isinstance(trials, np.ndarray)
        labelled, _ = blinded(raw, trials, labelled=True)
        few, places = blinded(raw, trials[:: 1 + len(trials) // CHECKED_TRIALS])
        with evidence.code_of(name) as kind:
            with blaming(name):
                plugin = kind()
                before = dict(vars(plugin))
                plugin.fit(labelled)
            attributes = _as_arrays(name, vars(plugin), before)
            expected = _applied(name, plugin, few, places)
            fit = cls(name, kind.__name__, system, attributes, code_digest(kind), _offered(few))
        if not np.allclose(fit._scores(evidence, few, places), expected, 1e-6, 1e-9):
            raise ScorenormError(
                f"method `{name}` gives other scores once it is restored from its attributes. Keep "
                "all that `fit` learns on `self`, and draw no random numbers in `apply`."
            )
        columns = [each for each in measures if not each.of_vectors and each.measure != COHORT_MEAN]
        return replace(
            fit,
            given=columns if few.reads_tables else (),
            cohort_table=few.cohort_columns if few.reads_cohort_table else None,
        )

    def apply(self, evidence: Evidence) -> Vector:
        raw = evidence.raw_of(self.system)
        if isinstance(raw, Described):
            trials = np.arange(len(raw.decisions.score))[evidence.trials]
            return self._scores(evidence, *blinded(raw, trials)) if len(trials) else np.empty(0)
        columns = {each.measure: evidence.measured[each._replace(side="")] for each in self.given}
        given = input_of_call(raw, evidence.counts, columns, self.cohort_table)
        return self._scores(evidence, given, np.arange(len(raw.decisions.score)))

    def _scores(self, evidence: Evidence, given: PluginInput, places: Indices) -> Vector:
        with evidence.code_of(self.name) as kind:
            with blaming(self.name):
                plugin = kind()
                for key, values in self.attributes.items():
                    vars(plugin)[key] = values.copy() if values.ndim else values.item()
            return _applied(self.name, plugin, given, places)

    def save(self, out: ArtifactWriter, name: str) -> None:
        needs = [each.name for each in self.needs]
        out.json(name, vars(self) | {"attributes": [*self.attributes], "needs": needs})
        for place, values in enumerate(self.attributes.values()):
            out.array(f"{name}/{place}", values)

    @classmethod
    def load(cls, artifact: Artifact, name: str) -> Self:
        stored = artifact.json(name)
        keys = enumerate(stored["attributes"])
        stored["attributes"] = {key: artifact.array(f"{name}/{place}") for place, key in keys}
        stored["needs"] = [Need[each] for each in stored["needs"]]
        stored["given"] = [FusionInput(*each) for each in stored["given"]]
        return cls(**stored)


def code_digest(kind: type) -> str:
    """Of the class's methods except `fit`, without comments. Blank if they have no source file."""
    methods = [each for key, each in inspect.getmembers(kind, inspect.isfunction) if key != "fit"]
    try:
        return digest_of([ast.unparse(ast.parse(dedent(inspect.getsource(m)))) for m in methods])
    except (OSError, SyntaxError):
        return ""


def _applied(name: str, plugin: Any, given: PluginInput, places: Indices) -> Vector:
    with blaming(name):
        returned = plugin.apply(given)
    scores = returned_scores(name, returned, places).astype(np.float64)
    require_finite(scores, name)
    return scores


def _as_arrays(
    name: str, attributes: Mapping[str, Any], before: Mapping[str, Any]
) -> dict[str, NDArray[Any]]:
    """Without the text and None that `__init__` set and `fit` left, as it sets them again."""
    arrays = {}
    for key, value in attributes.items():
        if isinstance(value, str | None) and key in before and before[key] is value:
            continue
        is_array = type(value) is np.ndarray
        is_plain = is_array or isinstance(value, int | float | np.generic)
        if not is_plain or np.asarray(value).dtype.kind not in "biufc" + "U" * is_array:
            found = f"an array of {value.dtype}" if is_array else f"a {type(value).__name__}"
            raise ScorenormError(
                f"method `{name}`: after `fit`, its attribute `{key}` is {found}. What it learns "
                "is saved without code, so keep only numbers and NumPy arrays, such as a model's "
                "`coef_`."
            )
        arrays[key] = np.array(value)
    return arrays


def _offered(given: PluginInput) -> list[Need]:
    offers = {
        Need.WORLD: given.world,
        Need.WATCHLIST: given.watchlist,
        Need.CLOSENESS: given.closeness,
        Need.MODEL_COHORT: given.cohort,
        Need.TEST_COHORT: given.cohort,
        Need.COHORT_COHORT: given.cohort,
        Need.CONDITIONS: given.conditions,
        Need.VECTORS: given.vectors,
    }
    return [need for need, offer in offers.items() if offer is not None]
