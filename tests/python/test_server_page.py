"""The server's page, in headless Chromium."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from support import DEMO, RIVER_SENTENCE, TIMEOUT_SECONDS, run_polyseme, start_server

expect.set_options(timeout=1000 * TIMEOUT_SECONDS)


@pytest.fixture(scope="module")
def browser():
    executable = shutil.which("chromium")
    assert executable, "chromium is not on PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable)


@pytest.fixture
def page(browser):
    """Fails the test on a script error or a dialog."""
    page, errors = browser.new_page(), []
    page.on("pageerror", lambda error: errors.append(error))
    page.on("dialog", lambda dialog: errors.append(dialog) or dialog.dismiss())
    yield page
    page.close()
    assert errors == []


def press_tab_until(page, locator):
    for _ in range(40):
        page.keyboard.press("Tab")
        if locator.evaluate("node => node === document.activeElement"):
            return
    pytest.fail("the element is not reachable with the Tab key")


@pytest.mark.parametrize(("width", "expected_row_count"), [(1200, 1), (360, 3)])
def test_translate_compare_and_correct_by_keyboard(page, model_copy, width, expected_row_count):
    run_polyseme("tune", model_copy, DEMO / "dev.en", DEMO / "dev.fr")
    with start_server(model_copy, "--learn") as server:
        page.set_viewport_size({"width": width, "height": 800})
        page.goto(server.url)
        expect(page.get_by_label("Source")).to_be_focused()
        page.keyboard.insert_text(RIVER_SENTENCE)
        expect(page.locator("#translation")).to_have_text(server.translate(RIVER_SENTENCE))
        systems = page.locator(".system")
        expect(systems).to_contain_text(["Baseline", "WSD", "PSD"])
        assert len({system.bounding_box()["y"] for system in systems.all()}) == expected_row_count

        chip = systems.last.get_by_role("button", name="bank")
        press_tab_until(page, chip)
        page.keyboard.press("Enter")
        expect(chip).to_have_attribute("aria-pressed", "true")
        target, *probabilities = page.locator(".candidates .used td").all_inner_texts()
        assert "rive" in target
        assert all(0 < float(probability) <= 1 for probability in probabilities)
        expect(page.locator(".details")).to_contain_text("banque")
        assert page.evaluate("document.documentElement.scrollWidth") <= width

        press_tab_until(page, page.get_by_label("Correction"))
        page.keyboard.insert_text("Papi pêche au bord du fleuve.")
        page.keyboard.press("Enter")
        expect(page.locator("form [role=status]")).to_have_text("Learned")
        expect(page.get_by_label("Correction")).to_be_focused()
        expect(page.locator("#translation")).to_have_text("Papi pêche au bord du fleuve.")


def test_markup_in_a_text_stays_text(page, server):
    text = "<script>alert(1)</script> The bank <img src=x onerror=alert(2)>"
    page.goto(server.url)
    page.get_by_label("Source").fill(text)
    expect(page.locator(".sentence h3")).to_have_text(text)
    expect(page.locator("#translation")).to_contain_text("<script>")
    page.locator(".chip").last.click()
    assert page.locator("main script, main img").count() == 0
    assert page.get_by_label("Correction").count() == 0


def test_page_asks_for_the_api_key(page, model):
    with start_server(model, api_key="secret") as server:
        page.goto(server.url)
        page.get_by_label("Source").fill(RIVER_SENTENCE)
        expect(page.get_by_role("alert")).to_contain_text("api_key")
        page.get_by_label("API key").fill("secret")
        expect(page.locator("#translation")).to_contain_text("grand-père")
        expect(page.get_by_role("alert")).to_be_empty()
