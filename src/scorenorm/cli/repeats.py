"""What every command does with an option that is given twice."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from typer.core import TyperGroup

from scorenorm.errors import ScorenormError
from scorenorm.formats.text import PATH_JOINER

# The options whose values are merged, and how. Their readers split the result again.
_JOINERS = {
    **dict.fromkeys(["--vectors", "--cohort", "--speakers", "--cohort-speakers"], PATH_JOINER),
    **dict.fromkeys(["--targets", "--nontargets", "--gallery", "--probes"], PATH_JOINER),
    **dict.fromkeys(["--train", "--train-speakers", "--adapt"], PATH_JOINER),
    **dict.fromkeys(["--methods", "--cohort-sizes"], ","),
}


class Commands(TyperGroup):
    """Merges or refuses a repeated option, of which the parser would silently keep the last."""

    def resolve_command(self, ctx: Any, args: list[str]) -> tuple[Any, Any, list[str]]:
        name, command, arguments = super().resolve_command(ctx, args)
        return name, command, _merged(arguments, command.params if command else [])


def _merged(arguments: list[str], parameters: Sequence[Any]) -> list[str]:
    long_names = {
        spelling: max(parameter.opts, key=lambda name: name.startswith("--"))
        for parameter in parameters
        if parameter.param_type_name == "option" and not (parameter.is_flag or parameter.multiple)
        for spelling in parameter.opts
    }
    given: dict[str, dict[str, None]] = defaultdict(dict)
    position = 0
    while position < len(arguments) and (word := arguments[position]) != "--":
        position += 1
        name, _, value = word.partition("=") if word[:2] == "--" else (word[:2], "", word[2:])
        if word in long_names and position < len(arguments):
            value = arguments[position]
            position += 1
        if name in long_names:
            given[long_names[name]][value] = None
    merged = []
    for name, values in given.items():
        if len(values) > 1 and name not in _JOINERS:
            first, second, *_ = values
            raise ScorenormError(
                f"{name} is given more than once, as {first!r} and {second!r}. Give it once."
            )
        if len(values) > 1:
            merged += [name, _JOINERS[name].join(values)]
    return [*arguments[:position], *merged, *arguments[position:]]
