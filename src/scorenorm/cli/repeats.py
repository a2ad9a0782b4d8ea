"""What every command does with an option that is given twice."""

from copy import copy
from typing import Any

from typer.core import TyperGroup

from scorenorm.errors import ScorenormError
from scorenorm.formats.text import PATH_JOINER

# The options whose values are merged, and how. Their readers split the result again.
_JOINERS = {
    **dict.fromkeys(["--vectors", "--cohort", "--speakers", "--cohort-speakers"], PATH_JOINER),
    **dict.fromkeys(["--targets", "--nontargets", "--gallery", "--probes"], PATH_JOINER),
    **dict.fromkeys(["--train", "--train-speakers", "--adapt", "--kaldi-backend"], PATH_JOINER),
    **dict.fromkeys(["--methods", "--cohort-sizes", "--partition"], ","),
}


class Commands(TyperGroup):
    """Merges or refuses a repeated option, of which the parser would silently keep the last."""

    def resolve_command(self, ctx: Any, args: list[str]) -> tuple[Any, Any, list[str]]:
        name, command, arguments = super().resolve_command(ctx, args)
        return name, command, _merged(command, arguments) if command else arguments


def _merged(command: Any, arguments: list[str]) -> list[str]:
    """The arguments, with each merged option once more at their end."""
    trial = copy(command)
    trial.params = [copy(each) for each in command.params]
    options = [each for each in trial.params if each.param_type_name == "option"]
    options = [each for each in options if not (each.is_flag or each.multiple)]
    for option in options:
        option.multiple = True
    context = trial.context_class(trial, resilient_parsing=True)
    given, merged = trial.make_parser(context).parse_args(list(arguments))[0], []
    for option in options:
        name, values = max(option.opts, key=len), list(dict.fromkeys(given.get(option.name, [])))
        if len(values) > 1 and name not in _JOINERS:
            raise ScorenormError(
                f"{name} is given more than once, as {values[0]!r} and {values[1]!r}. Give it once."
            )
        merged += [name, _JOINERS[name].join(values)] if len(values) > 1 else []
    end = arguments.index("--") if "--" in arguments else len(arguments)
    return [*arguments[:end], *merged, *arguments[end:]]
