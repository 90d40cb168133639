import os

import pytest
from hypothesis import settings

from grounding.answers.grounder import Grounder

settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def cache(tmp_path_factory):
    """One feature cache for the whole run, and never the developer's own."""
    folder = tmp_path_factory.mktemp("cache")
    os.environ["GROUNDING_CACHE"] = str(folder)
    return folder


@pytest.fixture(scope="session")
def grounder(cache):
    return Grounder()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if {"grounder", "app", "slow"} & set(item.fixturenames):
            item.add_marker(pytest.mark.slow)
