"""scorenorm compare"""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from scorenorm.cli.audio_folder import USUAL_STRESS, add_audio, limit_cost
from scorenorm.cli.embed import FrontendOption, ModelOption, SpeechOption
from scorenorm.cli.options import ExactNames, require_trials_or_gallery
from scorenorm.cli.run import run_config
from scorenorm.errors import ScorenormError
from scorenorm.formats.text import PATH_JOINER, joined_paths, saved_if_piped
from scorenorm.formats.vector_files import split_prefix


def _file(description: str) -> Any:
    return typer.Option(help=description, metavar="FILE")


def compare(
    vectors: Annotated[Path | None, _file("The evaluation's vectors. May be repeated.")] = None,
    audio: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="In place of vectors: a folder per speaker."),
    ] = None,
    model: ModelOption = None,
    frontend: FrontendOption = None,
    speech: SpeechOption = None,
    stress: Annotated[
        str | None,
        typer.Option(
            metavar="LIST",
            help=f"Conditions to try and train for too, or none. [default: {USUAL_STRESS}]",
        ),
    ] = None,
    cohort: Annotated[Path | None, _file("Other speakers' vectors.")] = None,
    trials: Annotated[Path | None, _file("The trial list, with labels.")] = None,
    open_set: Annotated[
        bool, typer.Option("--open-set", help="Identify among the enrolled, and reject strangers.")
    ] = False,
    gallery: Annotated[Path | None, _file("Open set: the enrolled `utterance speaker`.")] = None,
    probes: Annotated[Path | None, _file("Open set: the tests' `utterance speaker`.")] = None,
    speakers: Annotated[Path | None, _file("utt2spk of the trials, for sound intervals.")] = None,
    mean: Annotated[
        Path | None, _file("To subtract before cosine scoring, as mean_vec.npy.")
    ] = None,
    enrolment: Annotated[Path | None, _file("Lines of `model utterance utterance ...`.")] = None,
    cohort_speakers: Annotated[Path | None, _file("utt2spk, to average the cohort by.")] = None,
    train: Annotated[Path | None, _file("Labelled vectors, to try WCCN and PLDA too.")] = None,
    train_speakers: Annotated[Path | None, _file("utt2spk of --train.")] = None,
    columns: Annotated[str | None, typer.Option(help="The list's, if unclear.")] = None,
    exact_names: ExactNames = False,
    methods: Annotated[str | None, typer.Option(help="Such as none,snorm. [default: all]")] = None,
    cohort_sizes: Annotated[str, typer.Option(help="Such as 100,300; or log, or all.")] = "log",
    false_alarm_rate: Annotated[
        float | None, typer.Option(help="The rate to set the threshold for. [default: 0.01]")
    ] = None,
    allow_overlap: Annotated[
        bool, typer.Option("--allow-overlap", help="Only warn if the cohort is in the trials.")
    ] = False,
    results: Annotated[Path, typer.Option(help="The folder to write to.")] = Path("results"),
    cores: Annotated[str, typer.Option(help="How many to use.")] = "all",
    verbose: Annotated[bool, typer.Option("--verbose", help="Show Snakemake's output.")] = False,
) -> None:
    """Compare every normalisation on your embeddings or recordings, with no config.

    It writes RESULTS/report.html and RESULTS/eer.csv, and keeps the config that it made as
    RESULTS/store/compare.yaml, from which you can go on. Tables of another run in that folder
    are replaced.

    \b
      scorenorm compare --vectors xvector.scp --cohort cohort.ark --trials trials --speakers utt2spk
      scorenorm compare --open-set --vectors xvector.scp --gallery gallery --probes probes
      scorenorm compare --audio recordings
    """
    from scorenorm.pipeline.config.check import check_config
    from scorenorm.pipeline.config.conditions import further_conditions
    from scorenorm.pipeline.config.problems import under
    from scorenorm.settings import words_of

    if bool(vectors) == bool(audio):
        raise ScorenormError("Give either --vectors, or --audio with a folder of speakers.")
    if vectors and (model or frontend or speech):
        raise ScorenormError("--model, --frontend and --speech are for --audio. Leave them out.")
    with under("--stress"):
        conditions = further_conditions(words_of(stress or (USUAL_STRESS if audio else "none")))
    if vectors and conditions:
        raise ScorenormError("Conditions are simulated on audio. Give --audio, or omit --stress.")
    if audio and speakers:
        raise ScorenormError("With --audio, the folders name the speakers. Leave out --speakers.")
    if listed := bool(vectors or trials or gallery or probes):
        require_trials_or_gallery(trials, gallery, probes, open_set=open_set)
    if bool(train) != bool(train_speakers):
        raise ScorenormError("A back end needs both --train and --train-speakers. Add the other.")
    if cohort is None and listed and not open_set:
        raise ScorenormError("Every normalisation needs other speakers' vectors. Add --cohort.")
    given = partial(_settings, results / "store" / "piped")
    system = given(
        type="neural" if audio else "embeddings",
        vectors=vectors,
        model=model,
        frontend=frontend,
        speech=speech,
        cohort=cohort,
        mean=mean,
        cohort_speakers=cohort_speakers,
        allow_overlap=allow_overlap or None,
    )
    experiment: dict[str, Any] = given(
        task="open_set" if open_set else "verification",
        gallery=gallery,
        probes=probes,
        trials=trials,
        trial_columns=columns,
        speakers=speakers,
        enrolment=enrolment,
        exact_names=exact_names or None,
        methods=methods,
        cohort_sizes=cohort_sizes,
        false_alarm_rate=false_alarm_rate,
    )
    experiment["systems"] = {system["type"]: system}
    if training := given(train=train, train_speakers=train_speakers):
        training |= {key: value for key, value in system.items() if key != "mean"}  # they learn one
        experiment["systems"] |= {name: training | {"backend": name} for name in ("wccn", "plda")}
    config = {"results": str(results), "experiments": {"compare": experiment}}
    if audio:
        seconds = add_audio(config, audio, has_cohort=cohort is not None, stress=conditions)
        limit_cost(config, seconds, cores)
    experiment["methods"] = check_config(config).experiments["compare"].settings.methods
    run_config(config, "compare.yaml", cores=cores, verbose=verbose)


def _settings(copies: Path, /, **settings: object) -> dict[str, str]:
    """Those that are given. A pipe is copied to `copies`, since several jobs may read it."""

    def saved(paths: Path) -> str:
        parts = map(split_prefix, joined_paths(paths))
        return PATH_JOINER.join(prefix + saved_if_piped(path, copies) for prefix, path in parts)

    given = {key: value for key, value in settings.items() if value is not None}
    return {key: saved(v) if isinstance(v, Path) else str(v) for key, v in given.items()}
