"""The classes behind a bundle's trained plug-ins. The caller supplies them; a file never does."""

from collections.abc import Sequence

from scorenorm.calibration.fusion import Fusion
from scorenorm.errors import ScorenormError, warn
from scorenorm.norms.plugin_fit import code_digest
from scorenorm.norms.stack import plugins_in


def supplied(fusion: Fusion | None, classes: Sequence[type]) -> dict[str, type]:
    """The class for each plug-in's name. It may have moved to another module since."""
    if not isinstance(classes, Sequence) or not all(isinstance(each, type) for each in classes):
        raise ScorenormError("`plugins` is a list of classes, as in plugins=[Mine].")
    found = {}
    for fit in plugins_in(fusion):
        module, _, name = fit.name.partition(":")
        alike = [each for each in dict.fromkeys(classes) if each.__name__ == fit.class_name]
        alike = [each for each in alike if each.__module__ == module] or alike
        if len(alike) != 1:
            raise ScorenormError(
                f"this bundle scores with the plug-in `{fit.name}`, and never imports code by "
                f"itself. Add `--plugin {fit.name}`, or in Python plugins=[{name}]."
            )
        found[fit.name] = kind = alike[0]
        if fit.code and code_digest(kind) not in ("", fit.code):
            warn(
                f"`{name}` has changed since it was fitted. If it now scores differently, the "
                "threshold does not hold: run the config again, and make a new bundle."
            )
    return found
