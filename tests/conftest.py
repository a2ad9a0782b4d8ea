import os
from pathlib import Path

import pytest
from hypothesis import settings

os.environ["ORT_DISABLE_TELEMETRY"] = os.environ["HF_HUB_OFFLINE"] = "1"  # tests use no network

settings.register_profile("quick", derandomize=True, max_examples=50, deadline=None, database=None)
settings.load_profile("quick")

# The quick tests are what lies here and is not marked slow: the code closest to other libraries,
# and one whole run through Snakemake.
QUICK_FOLDERS = {"backends", "calibration", "corpora", "features", "formats", "metrics", "models"}
QUICK_FOLDERS |= {"audio", "norms", "release", "store"}


@pytest.fixture(scope="session")
def real_data():
    """The folder with LibriSpeech, an4, embeddings and sphere, which is not in the repository."""
    folder = os.environ.get("SCORENORM_DATA")
    if not folder:
        pytest.skip("SCORENORM_DATA is not set")
    return Path(folder).resolve()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        place = item.path.relative_to(Path(__file__).parent).parts[0]
        if place not in QUICK_FOLDERS or "real_data" in item.fixturenames:
            item.add_marker(pytest.mark.slow)
