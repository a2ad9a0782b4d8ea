"""scorenorm enrol"""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from scorenorm.cli.options import ExactNames, Plugins, file_option, plugin_classes
from scorenorm.cli.service import (
    BundleFile,
    Channel,
    Details,
    Text,
    VectorIds,
    counting_warnings,
    print_change,
)
from scorenorm.errors import ScorenormError

if TYPE_CHECKING:
    from scorenorm.recogniser.bundle import Bundle


@counting_warnings
def enrol(
    bundle_file: BundleFile,
    name: Annotated[str | None, typer.Argument(help="The speaker.")] = None,
    audio: Annotated[
        list[Path] | None,
        typer.Argument(help="Their audio files or folders; with --vectors, the ids to take."),
    ] = None,
    vectors: Annotated[str | None, file_option("Their vectors, in place of audio.")] = None,
    vector_ids: VectorIds = None,
    channel: Channel = 0,
    start: Annotated[float, typer.Option(metavar="S", help="In each file, in seconds.")] = 0,
    end: Annotated[float | None, typer.Option(metavar="S", help="Likewise.")] = None,
    details: Details = None,
    text: Text = None,
    enrolment: Annotated[
        Path | None, file_option("In place of a name: lines of `speaker sample sample ...`.")
    ] = None,
    old: Annotated[
        Path | None, file_option("In place of a name: a bundle whose newcomers to enrol.", "--from")
    ] = None,
    add: Annotated[bool, typer.Option("--add", help="More samples of someone enrolled.")] = False,
    remove: Annotated[bool, typer.Option("--remove", help="Delete the speaker instead.")] = False,
    force: Annotated[
        bool, typer.Option("--force", help="Even without speech, or of mixed or enrolled voices.")
    ] = False,
    exact_names: ExactNames = False,
    plugins: Plugins = None,
) -> None:
    """Add speakers to a bundle's watchlist or remove one, and set the threshold anew.

    If anything fails, the bundle stays as it was; but --from enrols all whom it can, names the
    others, and ends with status 1. Several of these commands may run at once.

    \b
      scorenorm enrol watchlist.npz ann call.wav --channel 2 --start 12 --end 40
      scorenorm enrol watchlist.npz ann --vectors all.ark call-17 call-52 --add
      scorenorm enrol watchlist.npz --enrolment spk2utt --vectors all.ark
      scorenorm enrol new.npz --from old.npz
      scorenorm enrol watchlist.npz ann --remove
    """
    from scorenorm.recogniser import inputs
    from scorenorm.recogniser.batch import readable
    from scorenorm.recogniser.carry_over import carried_over
    from scorenorm.recogniser.enrolment import pooled, read_enrolment, with_speakers, without
    from scorenorm.recogniser.file import load_bundle, locked, open_bundle, save_bundle

    audio, span, lost = audio or [], (channel, start, end), dict[str, str]()
    described = details or text
    if enrolment and name:  # there is no name, so it is the first file
        audio, name = [Path(name), *audio], None
    if bool(name) + bool(enrolment) + bool(old) != 1:
        raise ScorenormError("give one of a speaker's name, --enrolment and --from.")
    if name and not (vectors or add or remove) and _is_recording(name):
        raise ScorenormError(f"{name} is a recording. Give the speaker's name before the files.")
    if remove and (audio or vectors or vector_ids or described or add or any(span) or not name):
        raise ScorenormError("--remove takes only the name. Leave the samples out.")
    if old and (described or add or any(span)):
        raise ScorenormError("--from takes each sample as it was enrolled. Give only --vectors.")
    with locked(bundle_file):
        before = load_bundle(bundle_file, plugin_classes(plugins))
        if name and remove:
            after = without(before, name)
            models = len(before.speakers) - len(after.speakers)
            done = f"Removed {name}" + (f", who had {models:,} models" if models > 1 else "")
        elif old:
            fresh = dict(inputs.named_samples(before, [], vectors, vector_ids)) if vectors else {}
            after, lost = carried_over(before, open_bundle(old), fresh, force=force)
            done = f"Enrolled {len(after.speakers) - len(before.speakers):,} again"
        else:
            given = (
                inputs.listed_samples(before, enrolment, audio, vectors, vector_ids)
                if enrolment
                else {str(name): inputs.own_samples(before, str(name), audio, vectors, vector_ids)}
            )
            are_ids = vectors and not (before.hears_audio and "=" in vectors)
            known, read = inputs.details_for(before, details, [] if are_ids else audio), {}
            if text is not None:
                known = inputs.with_text(known, [n for own in given.values() for n, _ in own], text)
            for speaker, own in given.items():
                ids = [key for key, _ in own]
                samples = [readable(each) for _, each in inputs.selected(own, *span)]
                measures: dict[str, Any] = pooled(rows := [known.get(key, {}) for key in ids])
                if before.text or text is not None:
                    measures["text"] = [row.get("text") for row in rows]
                read[speaker] = read_enrolment(
                    before, speaker, samples, measures, ids=ids, force=force
                )
            after = with_speakers(before, read, add=add, exact_names=exact_names)
            count = sum(map(len, given.values()))
            whom = name or f"{len(given):,} speaker{'s' * (len(given) > 1)}"
            done = f"Enrolled {whom} from {count:,} {'more ' * add}sample{'s' * (count > 1)}"
        save_bundle(after, bundle_file)
    print(f"{done}. The watchlist has {len(after.speakers):,}.")
    print_change(before, after)
    if name and not remove:
        _print_correction(after, name)
    for speaker, reason in lost.items():
        typer.echo(f"error: {speaker}: {reason}", err=True)
    if lost:
        raise ScorenormError(f"{len(lost):,} could not be enrolled again. Enrol them by name.")


def _is_recording(name: str) -> bool:
    from scorenorm.corpora.files import RANKS, split_name

    return split_name(name)[1] in RANKS and os.path.isfile(name)


def _print_correction(bundle: "Bundle", name: str) -> None:
    if correction := bundle.corrections[bundle.model_of(name)]:
        print(
            f"This model scores strangers higher than the benchmark's do, so {correction:+.3g} is "
            "added to its scores. It misses more of its own calls for that."
        )
