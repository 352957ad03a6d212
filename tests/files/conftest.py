import pytest

from mainaxis.files.formats import text


@pytest.fixture
def saved(tmp_path):
    """Write a file and return its path."""

    def save(content, name="table.csv", encoding="utf-8"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    return save


@pytest.fixture
def small_chunks(monkeypatch):
    """Stream a file of a few hundred rows as a huge one is streamed."""
    monkeypatch.setattr(text, "HEAD_BYTES", 1500)
    monkeypatch.setattr(text, "CHUNK_BYTES", 700)
    monkeypatch.setattr(text, "TAIL_BYTES", 200)
