"""The types of config keys that can name several files, as in `enrol.ark + test.ark`."""

from typing import Annotated

from pydantic import AfterValidator

from scorenorm.formats.kaldi_folders import kaldi_files
from scorenorm.formats.text import PATH_JOINER, joined_paths
from scorenorm.formats.vector_files import split_prefix
from scorenorm.settings import existing_file, existing_path


def _files(paths: str) -> str:
    return PATH_JOINER.join(existing_file(existing_path(path)) for path in joined_paths(paths))


def _vector_sources(paths: str) -> str:
    parts = map(split_prefix, joined_paths(paths))
    return PATH_JOINER.join(prefix + existing_path(path) for prefix, path in parts)


def _kaldi_folders(paths: str) -> str:
    paths = PATH_JOINER.join(map(existing_path, joined_paths(paths)))
    kaldi_files(paths)
    return paths


KaldiFolders = Annotated[str, AfterValidator(_kaldi_folders)]
ExistingFiles = Annotated[str, AfterValidator(_files)]
ExistingVectors = Annotated[str, AfterValidator(_vector_sources)]
