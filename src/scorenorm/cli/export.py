"""scorenorm export"""

import sys
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from scorenorm.errors import ScorenormError, likely_meant

if TYPE_CHECKING:
    from scorenorm.store.artifact import Artifact


def export(
    results: Annotated[Path, typer.Argument(help="The results folder of a finished run.")],
    experiment: str,
    system: str,
    method: str,
    cohort_size: Annotated[int | None, typer.Argument(help="K, where it applies.")] = None,
    variant: Annotated[str | None, typer.Option(help="As in eer.csv, for a sweep.")] = None,
    repeat: Annotated[int, typer.Option(help="As in eer.csv.")] = 0,
) -> None:
    """Print the scores behind one row of eer.csv, as `model test score label`.

    For an open set there is one line a test: its winning model, and the label target, nontarget
    or misidentified. Fields are separated by tabs if an id holds a space.

    \b
      scorenorm export results broadcast gmm ucn 5 > scores.txt
    """
    from scorenorm.norms.normalised import Normalised
    from scorenorm.protocols.trials import Trials
    from scorenorm.scores import LABEL_NAMES, Decisions

    run = _find_run(results, experiment=experiment, system=system, variant=variant, repeat=repeat)
    method = _choose("method", method, run["methods"])
    normalised = Normalised(_stored(results, run["methods"][method]))
    if normalised.sizes == [None] and cohort_size is not None:
        raise ScorenormError(f"`{method}` has no cohort size here. Leave it out.")
    if cohort_size is None and len(normalised.sizes) == 1:
        cohort_size = normalised.sizes[0]
    if cohort_size not in normalised.sizes:
        sizes = ", ".join(map(str, normalised.sizes))
        raise ScorenormError(f"`{method}` was run at these cohort sizes: {sizes}. Give one.")

    trials = Trials.load(_stored(results, run["protocol"]))
    decisions = Decisions.load(_stored(results, run["raw"]))
    models, tests = trials.models.ids, trials.tests.ids
    gap = "\t" if any(" " in name for name in models + tests) else " "
    columns = decisions.model, decisions.test, normalised.scores(cohort_size), decisions.label
    sys.stdout.writelines(
        f"{models[model]}{gap}{tests[test]}{gap}{score!r}{gap}{LABEL_NAMES[label]}\n"
        for model, test, score, label in zip(*(column.data for column in columns), strict=True)
    )


def _find_run(results: Path, **wanted: object) -> dict[str, Any]:
    from scorenorm.store.published import RESULTS, read_receipts

    receipt = read_receipts(results).get(RESULTS)
    if receipt is None or not receipt.key:
        raise ScorenormError(f"{results} holds no finished run. Name the folder that has eer.csv.")
    runs = receipt.scores
    for column, value in wanted.items():
        chosen = _choose(column, value, {str(run[column]) for run in runs})
        runs = [run for run in runs if str(run[column]) == chosen]
    return runs[0]


def _choose(column: str, value: object, present: Collection[str]) -> str:
    if value is None and len(present) == 1:
        return next(iter(present))
    if value is None:
        raise ScorenormError(
            f"add --{column} with one of: {', '.join(map(repr, sorted(present)))}."
        )
    if str(value) not in present:
        hint = likely_meant(str(value), filter(None, present))
        raise ScorenormError(f"these results have no {column} `{value}`. {hint}")
    return str(value)


def _stored(results: Path, output: str) -> "Artifact":
    from scorenorm.store.artifact import Artifact

    path = results / "store" / output
    if not path.exists():
        raise ScorenormError(f"{path} has been removed. Run the workflow again to restore it.")
    return Artifact(path)
