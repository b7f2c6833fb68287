import pytest

from orihon.session.store import Store


@pytest.fixture
def store(home, workspace):
    return Store(home, workspace)
