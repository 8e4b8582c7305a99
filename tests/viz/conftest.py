import shutil
from urllib.parse import urlsplit

import pytest

LOOPBACK = ("localhost", "127.0.0.1", "::1")


def is_local(url):
    parts = urlsplit(url)
    return parts.scheme in ("file", "data", "blob", "about") or parts.hostname in LOOPBACK


@pytest.fixture(scope="session")
def chromium():
    api = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed")
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        pytest.skip("There is no chromium on PATH")
    with api.sync_playwright() as playwright:
        program = playwright.chromium.launch(executable_path=path)
        yield program
        program.close()


@pytest.fixture
def browser(chromium):
    """A Playwright context: call `new_page()`. A request beyond loopback is stopped, and fails."""
    outside = []

    def stop(route):
        outside.append(route.request.url)
        route.abort()

    context = chromium.new_context(viewport={"width": 1280, "height": 900})
    context.route(lambda url: not is_local(url), stop)
    # A routed socket connects to nothing unless it is told to.
    context.route_web_socket(lambda url: not is_local(url), lambda ws: outside.append(ws.url))
    yield context
    context.close()
    assert not outside, f"The page asked for {outside}"


@pytest.fixture
def no_theory(monkeypatch):
    """The dashboard works the theory out for each run, which takes longer than most tests."""
    monkeypatch.setattr("lexevo.viz.dashboard.live.LiveRun.theory", lambda run: "No theory.")
