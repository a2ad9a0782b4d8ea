"""The installed versions behind a third-party import."""

import os
import re
import sys
from collections.abc import Iterable
from contextlib import suppress
from importlib.metadata import Distribution, distributions

from scorenorm.store.digests import digest_of

# Networking and packaging cannot change a result, so their frequent upgrades rerun nothing.
IGNORED = {"importlib-metadata", "importlib-resources", "packaging", "pooch", "requests"}
IGNORED |= {"setuptools", "typing-extensions", "tzdata"}


def installation_stamp() -> str:
    """Changes with any installation or removal, and costs far less than reading the metadata."""
    found = []
    for folder in sys.path:
        with suppress(OSError), os.scandir(folder or ".") as entries:
            found += sorted((e.name, e.stat().st_mtime) for e in entries if e.name[-5:] == "-info")
    return digest_of(found)


def installed_version(name: str) -> str:
    return next((each.version for each in distributions(name=name)), "absent")


def library_versions(module: str) -> dict[str, str]:
    """Of the distributions that provide a top-level module, and of all that they require."""
    # `packages_distributions` would parse every list of files, which takes a second.
    provides = re.compile(rf"^{module}([/.]|$)", re.MULTILINE).search

    def providing(candidates: Iterable[Distribution]) -> list[Distribution]:
        files = ((d, d.read_text("top_level.txt") or d.read_text("RECORD")) for d in candidates)
        return [d for d, listed in files if provides(listed or "")]

    # The name is tried first, but may be that of an empty placeholder, as `sklearn` is.
    named = list(distributions(name=module))[:1]
    waiting = providing(named) or providing(distributions()) or named
    versions = {} if waiting else {module: "absent"}
    for each in waiting:
        name = re.sub(r"[-_.]+", "-", each.name).lower()
        if name not in versions and name not in IGNORED:
            versions[name] = each.version
            for required in each.requires or []:
                if not re.search(r"\bextra\s*==", required):
                    waiting += list(distributions(name=re.split(r"[^\w.-]", required)[0]))[:1]
    return versions
