import pytest

from tests.web import Dashboard, add_operators


@pytest.fixture
def web(site):
    """A running dashboard, with an operator named admin."""
    add_operators(site, "admin")
    yield (dashboard := Dashboard(site).start())
    dashboard.stop()


@pytest.fixture
def admin(web):
    return web.client("admin")
