import pytest

from analysis.invented_languages import write_features


@pytest.fixture(scope="session")
def features(tmp_path_factory):
    return write_features(tmp_path_factory.mktemp("invented"))
