import pytest

from mctsplan_envs import read


@pytest.fixture
def read_text(tmp_path):
    """Reads text or bytes from a file whose name says nothing of its format."""

    def write_and_read(text, **options):
        path = tmp_path / "input"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read(path, **options)

    return write_and_read
