"""The HTML report, in a real browser."""

import numpy as np
import pytest
from bad_passes import Recount
from playwright.sync_api import sync_playwright

import cltrans

TRAP = '</td><script>document.title="run"</script><img src=x onerror="document.title=1">'
SOURCE = f"""// {TRAP}
__kernel __attribute__((reqd_work_group_size(32, 1, 1))) void k(__global int *a)
{{
    __local int tile[32][32];
    tile[get_local_id(0)][1] = a[get_global_id(0)] + 40;
    barrier(CLK_LOCAL_MEM_FENCE);
    a[get_global_id(0)] = tile[31 - get_local_id(0)][1];
}}"""


@pytest.fixture(scope="module")
def comparison(tmp_path_factory):
    (path := tmp_path_factory.mktemp("page") / '<b>"k".cl').write_bytes(
        SOURCE.encode() + b" // caf\xe9"
    )
    launch = {"global_size": (64,), "local_size": (32,), "args": [np.arange(64, dtype="i4")]}
    return cltrans.compare(
        path, "k", [["pad"], [Recount()]], other=path, target="nvidia", budget=0, **launch
    )


@pytest.fixture(scope="module")
def page(tool, comparison):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=tool("chromium"))
        page = browser.new_page(viewport={"width": 400, "height": 800})
        page.requests = []
        page.on("request", lambda request: page.requests.append(request.url))
        # As a notebook shows it, where no policy of ours would stop a script.
        page.set_content(f"<title>quiet</title><table id=theirs></table>{comparison._repr_html_()}")
        yield page
        browser.close()


def test_the_page_is_the_notebooks_cell_and_little_more(comparison):
    assert comparison._repr_html_() in comparison.html()


def test_text_stays_text_and_nothing_is_fetched(page):
    page.get_by_text("pad did").click()
    assert page.get_by_text(TRAP).first.is_visible()
    assert (page.title(), page.requests, page.locator("script, img").count()) == ("quiet", [], 0)
    assert page.locator(".figures").get_by_text('<b>"k".cl pad').is_visible()
    assert (
        page.locator("#theirs").evaluate("table => getComputedStyle(table).borderCollapse")
        == "separate"
    )


def test_the_chart_shows_every_round_of_the_verified_versions(page, comparison):
    assert page.locator(".chart g").count() == 2
    assert page.locator(".chart .new circle").count() == len(comparison[0].timing.transformed)
    assert "a[0] is 73, not 71; 64 elements differ" in page.locator(".note").first.inner_text()


def test_the_diff_stands_side_by_side_and_the_banks_are_drawn(page):
    page.locator("details").first.evaluate("details => details.open = true")
    new = page.locator(".diff .added", has_text="[32][32 + 1]").first
    old = new.locator("xpath=preceding-sibling::td[2]")
    left, right = old.bounding_box(), new.bounding_box()
    assert (left["y"], left["x"] + left["width"] <= right["x"]) == (right["y"], True)
    before, after = page.locator(".banks").all()[:2]
    assert [
        each.locator(kind).count() for each in (before, after) for kind in (".clash", ".hit")
    ] == [1, 0, 0, 32]
    assert page.evaluate("document.documentElement.scrollWidth") <= 400
