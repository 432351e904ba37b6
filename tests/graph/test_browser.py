import os
import shutil
import zipfile

import pytest
from playwright.sync_api import expect, sync_playwright

from confoundry.queries import browser
from tests.graph.servers import as_user, login
from tests.workspaces import command, lacking


@pytest.fixture
def page():
    if not (chromium := shutil.which("chromium")):
        lacking("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        # The Browser also asks Neo4j's own sites for news, so nothing else is let through.
        offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        window = playwright.chromium.launch(executable_path=chromium, args=[offline])
        page = window.new_page(viewport={"width": 1200, "height": 800})
        page.set_default_timeout(60_000)
        expect.set_options(timeout=60_000)
        yield page
        window.close()


def test_every_shipped_query_answers(served_demo, tmp_path):
    found = {name: as_user(login(served_demo), query) for name, query in browser.queries().items()}
    assert all(found.values())
    listed = served_demo.confounders("celecoxib", "gi bleed", search="exact")
    assert [row[2]["name"] for row in found["confounders"]] == list(listed["name"])
    assert command("neo4j", "browser-files", tmp_path).returncode == 0
    assert len(zipfile.ZipFile(tmp_path / "confoundry-favourites.zip").namelist()) == len(found)


def test_three_clicks_draw_a_pair(served_demo, page, tmp_path):
    page.goto(served_demo.neo4j_status()["browser"][0])
    page.get_by_test_id("password").fill(login(served_demo)[1])
    page.get_by_test_id("connect").click()
    page.locator("pre.runnable").first.click()
    expect(page.locator("#monaco-main-editor")).to_contain_text("celecoxib")
    page.get_by_test_id("editor-Run").click()

    nodes = page.get_by_test_id("frame").first.locator("svg g.node")
    expect(nodes).to_have_count(7)
    drawn = {
        "".join(node.locator("text").all_text_contents()).replace(" ", ""): node.locator(
            "circle.b-outline"
        ).get_attribute("fill")
        for node in nodes.all()
    }
    assert drawn["Celecoxib"] == "#56B4E9"
    assert {drawn[name] for name in ("Pepticulcer", "Gastricerosion", "Anemia")} == {"#E69F00"}
    if picture := os.environ.get("CONFOUNDRY_SCREENSHOT"):
        page.wait_for_timeout(3000)
        page.screenshot(path=picture)

    saved = page.request.get(page.url.partition("?")[0] + "confoundry-favourites.zip").body()
    transfer = page.evaluate_handle(
        """bytes => { const transfer = new DataTransfer();
                      transfer.items.add(new File([new Uint8Array(bytes)], 'favourites.zip'));
                      return transfer }""",
        list(saved),
    )
    for event in ("dragenter", "dragover", "drop"):
        page.get_by_test_id("main").dispatch_event(event, {"dataTransfer": transfer})
    page.get_by_test_id("navigationFavorites").click()
    page.get_by_text("Confoundry", exact=True).first.click()
    expect(page.get_by_text("Mediators, as a table")).to_be_visible()
