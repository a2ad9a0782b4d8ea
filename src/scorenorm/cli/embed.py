"""scorenorm embed"""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from scorenorm.cli.output import output_file
from scorenorm.corpora.files import named_audio
from scorenorm.errors import ScorenormError, a_few, warn
from scorenorm.models.neural.source import model_file

if TYPE_CHECKING:
    from scorenorm.models.neural.clips import Clip
    from scorenorm.models.neural.extractors import Extractor
    from scorenorm.systems.neural.spec import NeuralSystem

_MODEL_HELP = "An ONNX file, or hf:OWNER/REPO[@REVISION]/FILE. [default: WeSpeaker's ResNet34]"
ModelOption = Annotated[str | None, typer.Option(help=_MODEL_HELP)]
FrontendOption = Annotated[
    str | None, typer.Option(help="wespeaker or 3d-speaker, if the model does not show which.")
]
_SPEECH_HELP = (
    "auto drops silence, noise, tones and music; all keeps them. Or Silero's ONNX model, as a file "
    "or hf:OWNER/REPO/FILE. [default: auto]"
)
SpeechOption = Annotated[str | None, typer.Option(help=_SPEECH_HELP, metavar="auto|all|MODEL")]


def embed(
    audio: Annotated[
        list[Path], typer.Argument(help="Audio files, or folders of them.", exists=True)
    ],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="An .npz or .ark.")
    ],
    model: ModelOption = None,
    frontend: FrontendOption = None,
    speech: SpeechOption = None,
    providers: Annotated[str | None, typer.Option(help="onnxruntime's, for a GPU.")] = None,
    extractor: Annotated[
        str | None, typer.Option(help="Your own module:function, in place of a model.")
    ] = None,
    skip_unreadable: Annotated[
        bool, typer.Option("--skip-unreadable", help="Name damaged files, and go on.")
    ] = False,
    cores: Annotated[int | None, typer.Option(min=1, help="[default: all]")] = None,
) -> None:
    """Turn each audio file into a speaker vector.

    A folder's files get their path within it as their id, and a file named alone gets its stem.
    A file without speech is named, and gets no vector.

    \b
      scorenorm embed --model resnet34.onnx recordings -o vectors.npz
    """
    from scorenorm.formats.vector_output import require_writable, write_vectors
    from scorenorm.models.neural.clips import SPEECHLESS, embed_clips, warn_of_narrow_band
    from scorenorm.models.neural.detectors import open_detector
    from scorenorm.pipeline.config.problems import validated
    from scorenorm.progress import show_progress
    from scorenorm.store.user_code import plugin_files
    from scorenorm.systems.neural.spec import NeuralSystem

    show_progress()
    if extractor and cores:
        raise ScorenormError("--cores is for an ONNX model. Set the threads in your function.")
    files: dict[str, str] = {}
    for name, path in named_audio(audio):
        if files.setdefault(name, path) != path:
            raise ScorenormError(
                f"{files[name]} and {path} would both get the id {name!r}. Name a folder that "
                "holds both."
            )
    require_writable(output, files)
    given = {"model": model, "frontend": frontend, "providers": providers, "extractor": extractor}
    given["speech"] = speech
    settings = {key: value for key, value in given.items() if value is not None}
    system = validated(NeuralSystem, {"type": "neural", **settings}, ())

    def read() -> Iterator[str | None]:
        yield from (model, system.speech_model, *files.values())
        yield from plugin_files(extractor, "extractor") if extractor else ()

    with output_file(output, inputs=read()) as temporary, _opened(system, cores) as extract:
        clips, detector = _clips(files, skip_unreadable), open_detector(system.speech)
        warn_of_narrow_band(clips.values())
        with _progress_bar(sum(clip.seconds for clip in clips.values())) as advance:
            found = dict(embed_clips(list(clips.values()), extract, detector, advance))
        vectors = {name: found[clip].vector for name, clip in clips.items() if found[clip].heard}
        if speechless := [clip.name for name, clip in clips.items() if name not in vectors]:
            problem = f"{len(speechless):,} of {len(clips):,} files hold {SPEECHLESS}"
            named = a_few(speechless, shown=100)
            if not vectors:
                raise ScorenormError(
                    f"{problem}: {named}. Listen to them. To embed sound that is not speech, add "
                    "--speech all."
                )
            warn(f"{problem}, and get no vector: {named}.")
        write_vectors(temporary, vectors.items())
    source = system.extractor or f"{system.model} with the {system.frontend} front end"
    print(f"{output}: {len(vectors):,} vector(s) of length {extract.dimension}, from {source}.")


def _clips(files: dict[str, str], skip_unreadable: bool) -> "dict[str, Clip]":
    from scorenorm.audio.recording import Recording
    from scorenorm.models.neural.clips import Clip
    from scorenorm.progress import progress

    clips = {}
    for name, path in progress(files.items(), "reading audio files"):
        try:
            clips[name] = Clip.of_recording(Recording(path), decode_all=skip_unreadable)
        except ScorenormError as error:
            if not skip_unreadable:
                raise ScorenormError(f"{error} Or leave it out with --skip-unreadable.") from None
            warn(f"Left out: {error}")
    if not clips:
        raise ScorenormError("none of the audio can be read.")
    return clips


@contextmanager
def _opened(system: "NeuralSystem", cores: int | None) -> "Iterator[Extractor]":
    from scorenorm.models.neural.extractors import Network, user_function

    if system.extractor:
        with user_function(system.extractor) as function:
            yield function
    else:
        assert system.model and system.frontend
        content = Path(model_file(system.model)).read_bytes()
        # A cluster may grant fewer cores than the machine has, which onnxruntime does not see.
        granted = len(os.sched_getaffinity(0)) if sys.platform == "linux" else 0
        yield Network(content, system.frontend, system.providers, threads=cores or granted)


@contextmanager
def _progress_bar(seconds: float) -> Iterator[Callable[[float], None]]:
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True)) as bar:
        task = bar.add_task(f"Embedding {seconds / 60:,.1f} min of audio", total=seconds)
        yield lambda done: bar.advance(task, done)
