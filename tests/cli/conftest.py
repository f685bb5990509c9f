import pytest

from purtree.cli import main


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(command, content=None):
        if content is not None:
            (tmp_path / "t.csv").write_bytes(
                content if isinstance(content, bytes) else content.encode()
            )
        try:
            status = main(command.split() if isinstance(command, str) else command)
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return run
