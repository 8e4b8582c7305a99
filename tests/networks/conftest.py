import pytest

from tests.networks.building import build


@pytest.fixture
def read(tmp_path):
    def read(text, name="ties.txt", nodes=None, part="", **settings):
        (tmp_path / name).write_bytes(text.encode())
        if nodes:
            settings["node_attributes"] = tmp_path / "nodes.csv"
            settings["node_attributes"].write_bytes(nodes.encode())
        return build(f"{tmp_path / name}{part}", **settings)

    return read
