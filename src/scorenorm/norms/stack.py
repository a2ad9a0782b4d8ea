"""A fusion whose inputs include the scores of methods that are learnt for one system alone."""

from collections.abc import Mapping
from dataclasses import dataclass

from scorenorm.arrays import Matrix, Vector
from scorenorm.calibration.fusion import Fusion, Values
from scorenorm.calibration.inputs import FusionInput
from scorenorm.norms.condition_calibration import ConditionCalibration
from scorenorm.norms.evidence import Evidence
from scorenorm.norms.families.plugin import is_plugin
from scorenorm.norms.needs import Need
from scorenorm.norms.plugin_fit import PluginFit
from scorenorm.store.artifact import Artifact, ArtifactWriter

Part = ConditionCalibration | PluginFit


@dataclass(frozen=True, eq=False, kw_only=True)
class Stack(Fusion):
    """Its parts and its weights are fitted on the same trials, and so held out together."""

    parts: Mapping[str, Part]  # by the name of the input that each gives

    @property
    def given(self) -> list[FusionInput]:
        direct = [each for each in super().given if each.name not in self.parts]
        return list(dict.fromkeys(direct + [i for p in self.parts.values() for i in p.given]))

    def apply(self, values: Values) -> Vector:
        assert isinstance(values, Evidence)
        return super().apply(scores_of(self.parts, values, self.inputs.tolist()))

    def save(self, out: ArtifactWriter, name: str) -> None:
        Fusion(self.inputs, self.weights, self.offset, self.scaled, self.scaling).save(out, name)
        out.array(f"{name}/parts", [*self.parts])
        for place, part in enumerate(self.parts.values()):
            part.save(out, f"{name}/parts/{place}")


def scores_of(parts: Mapping[str, Part], evidence: Evidence, names: list[str]) -> dict[str, Vector]:
    """The value of each named input, from its part or else from the evidence."""
    return {n: parts[n].apply(evidence) if n in parts else evidence[n] for n in names}


def load_fusion(artifact: Artifact, name: str) -> Fusion:
    """Any learnt row's fit. It reads only arrays and text, also for a plug-in."""
    fusion = Fusion.load(artifact, name)
    if f"{name}/parts" not in artifact:
        return fusion
    parts: dict[str, Part] = {}
    for place, each in enumerate(artifact.array(f"{name}/parts").tolist()):
        kind = PluginFit if is_plugin(FusionInput.named(each).method) else ConditionCalibration
        parts[each] = kind.load(artifact, f"{name}/parts/{place}")
    return Stack(**vars(fusion), parts=parts)


def plugins_in(fusion: Fusion | None) -> list[PluginFit]:
    return [part for part in _parts(fusion) if isinstance(part, PluginFit)]


def plugin_needs(fusion: Fusion | None, system: str) -> frozenset[Need]:
    return frozenset(n for each in plugins_in(fusion) if each.system == system for n in each.needs)


def axes_in(fusion: Fusion | None) -> dict[str, Matrix]:
    """The condition axes of each system that has `condcal`."""
    calibrations = (part for part in _parts(fusion) if isinstance(part, ConditionCalibration))
    return {each.given[0].system: each.axes for each in calibrations}


def _parts(fusion: Fusion | None) -> list[Part]:
    return [*fusion.parts.values()] if isinstance(fusion, Stack) else []
