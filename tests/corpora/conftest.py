import pytest


@pytest.fixture(scope="session")
def tree(tmp_path_factory):
    """Writes a new folder of empty files and of text files. Readers open no audio."""

    def write(*empty, text=None, encoding="utf-8"):
        root = tmp_path_factory.mktemp("corpus")
        for name, content in (dict.fromkeys(empty, "") | (text or {})).items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(content, encoding=encoding)
        return root

    return write
