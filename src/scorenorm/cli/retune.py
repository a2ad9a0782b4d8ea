"""scorenorm retune"""

from pathlib import Path
from typing import Annotated

import typer

from scorenorm.cli.options import Plugins, file_option, plugin_classes
from scorenorm.cli.service import (
    BundleFile,
    Channel,
    Details,
    Faults,
    VectorIds,
    counting_warnings,
    print_change,
)
from scorenorm.errors import ScorenormError, a_few


@counting_warnings
def retune(
    bundle_file: BundleFile,
    audio: Annotated[list[Path] | None, typer.Argument(help="Audio files, or folders.")] = None,
    vectors: Annotated[str | None, file_option("The calls' vectors, in place of audio.")] = None,
    vector_ids: VectorIds = None,
    channel: Channel = 0,
    details: Details = None,
    plugins: Plugins = None,
) -> None:
    """Add strangers' calls from the service to the cohort and the sample; set the threshold anew.

    Give a few hundred calls, of as many people as you can. They need no labels. Calls that match
    enrolled people are left out. So is a call that cannot be read, and the exit status is then 1.

    \b
      scorenorm retune watchlist.npz --vectors last_week.ark
    """
    from scorenorm.recogniser.batch import readable
    from scorenorm.recogniser.file import load_bundle, locked, save_bundle
    from scorenorm.recogniser.inputs import details_for, named_samples, selected
    from scorenorm.recogniser.retune import retuned
    from scorenorm.recogniser.several import read_strangers

    with locked(bundle_file):
        before = load_bundle(bundle_file, plugin_classes(plugins))
        given = named_samples(before, audio or [], vectors, vector_ids, need_ids=bool(details))
        known, failed, names, tests = details_for(before, details, audio or []), Faults(), [], []
        failed.add_unknown_files(audio or [])
        for name, sample in selected(given, channel):
            try:
                own = read_strangers(before, readable(sample), known.get(name, {}))
                tests += own
                names += [name] * len(own)
            except ScorenormError as error:
                failed(name, error)
        after, suspects, members = retuned(before, tests)
        save_bundle(after, bundle_file)
    added = len(after.labels.speakers) - len(before.labels.speakers)
    print(f"Added {added:,} calls to the sample, and {members:,} to the cohort.")
    if suspects:
        left_out = a_few(dict.fromkeys(names[place] for place in suspects), shown=20)
        print(f"Left out, since they match enrolled people: {left_out}.")
    print_change(before, after)
    if failed.count:
        raise ScorenormError(f"{failed.count:,} calls could not be read. The others are added.")
