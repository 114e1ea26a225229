import json
from contextlib import ExitStack

import pytest
from browser import chromium
from playwright.sync_api import expect
from samples import AWKWARD, NAMES

PHONE = {"width": 360, "height": 740}

OVERLAPPING_LABELS = """() => [...document.querySelectorAll(".labels")].flatMap((axis) => {
    const labels = [...axis.children].filter((label) => label.offsetWidth);
    const box = (index) => labels[index].getBoundingClientRect();
    return labels.filter((_, index) => index && box(index).left < box(index - 1).right).map((it) => it.textContent);
})"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def visit(browser, reports):
    """Opens a report. The test fails if the page logs an error or asks for anything but itself."""
    complaints = []

    def open_page(name, **options):
        address = (reports / f"{name}.html").as_uri()
        page = pages.enter_context(browser.new_context(**options)).new_page()
        page.on("pageerror", complaints.append)
        page.on("console", lambda message: complaints.append(message.text))
        page.on("request", lambda request: request.url == address or complaints.append(request.url))
        page.goto(address)
        return page

    with ExitStack() as pages:
        yield open_page
    assert complaints == []


def unfold(page):
    page.evaluate("document.querySelectorAll('details').forEach((fold) => (fold.open = true))")


@pytest.mark.parametrize("name", [*NAMES, "demo/report"])
def test_fits_a_phone_with_the_verdict_first(visit, name):
    page = visit(name, viewport=PHONE)
    unfold(page)
    expect(page.locator("h1")).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    assert page.evaluate(OVERLAPPING_LABELS) == []


def test_verify_shows_models_against_days_and_then_the_plan(visit):
    page = visit("verify", java_script_enabled=False)
    expect(page.locator(".calendar tbody th")).to_have_text(["visits", "daily_visits"])
    wrong = [cell.get_attribute("title") for cell in page.locator(".days .wrong").all()]
    assert [title.split(":")[0] for title in wrong] == ["2025-03-10", "2025-03-11", "2025-03-12"]
    assert wrong[1].endswith("96 rows missing: missed_runs")
    expect(page.locator(".days .pending")).to_have_count(2)
    expect(page.locator(".repair pre")).to_contain_text(["--event-time-start 2025-03-10", "--full-refresh"])


def test_the_demo_reads_without_javascript(visit):
    page = visit("demo/report", java_script_enabled=False)
    expect(page.locator("h1")).to_have_text("3 of 5 models differ")
    expect(page.locator(".graph h2")).to_contain_text("orders is at fault, and 2 models inherit")
    expect(page.locator(".decision.bad h3")).to_have_text(["orders"])
    page.locator(".model summary", has_text="lookback").first.click()
    late = page.locator(".finding", has=page.locator("h3", has_text="lookback")).first
    expect(late.locator(".fix h4")).to_have_text("Fix, proven by replay")
    expect(late.locator(".rule span")).to_contain_text(["microbatch", "old model"])
    expect(late.locator(".bars").first).to_be_visible()


@pytest.mark.parametrize("viewport", [{"width": 1280, "height": 800}, PHONE])
def test_300_models_open_on_the_one_at_fault(visit, viewport):
    page = visit("large", viewport=viewport)
    expect(page.locator(".node")).to_have_count(300)
    expect(page.locator(".node:visible")).to_have_count(10)
    expect(page.locator(".first-fault b")).to_have_text("tree20_model1")
    expect(page.locator(".first-fault")).to_be_in_viewport(ratio=1)
    expect(page.locator(".node.bad", has_text="inherited")).to_have_count(6)
    assert page.locator(".carrying").first.get_attribute("d").count("M") == 6
    tops = [page.locator(part).bounding_box()["y"] for part in (".graph", ".decisions", ".costs", ".project")]
    assert tops == sorted(tops)


def test_the_graph_is_walked_by_keyboard(visit):
    page = visit("large")
    page.keyboard.press("Tab")
    expect(page.locator(".first-fault")).to_be_focused()
    page.keyboard.press("ArrowLeft")
    expect(page.locator(":focus b")).to_have_text("tree20_model0")
    page.keyboard.press("Enter")
    expect(page.locator(".model[open] .name")).to_have_text(["tree20_model0"])
    expect(page.locator(".model[open] .body")).to_be_in_viewport()


def test_follows_the_theme(visit):
    def brightness(scheme):
        colour = visit("replay", color_scheme=scheme).evaluate("getComputedStyle(document.body).backgroundColor")
        return sum(map(int, colour[4:-1].split(","))) / 3

    assert brightness("dark") < 50 < 200 < brightness("light")


def test_one_differing_day_in_ten_years_can_be_found(visit):
    page = visit("decade")
    chart = page.locator(".chart").first
    tick = chart.locator(".tick").bounding_box()
    assert tick["width"] >= 3
    page.mouse.click(tick["x"] + tick["width"] / 2, tick["y"] - 40)
    expect(chart.locator(".labels")).to_contain_text("2020-06")
    tick = chart.locator(".tick").bounding_box()
    page.mouse.move(tick["x"] + tick["width"] / 2, tick["y"] - 40)
    expect(chart.locator(".tip > *")).to_have_text(["2020-06-23", "old", "30", "new", "29"])


def test_names_and_values_stay_text(visit):
    page = visit("awkward")
    expect(page.locator("img")).to_have_count(0)
    expect(page.locator(".samples thead th").last).to_have_text(AWKWARD)
    expect(page.locator(".samples .changed")).to_have_text(["x", AWKWARD])
    expect(page.locator(".samples")).to_contain_text("\\xff\\x1b")
    expect(page.locator(".scope")).to_contain_text("id > 0")


def test_the_project_page_sorts_filters_and_opens(visit):
    page = visit("audit")
    shown = page.locator(".model:visible .name")
    names = sorted(shown.all_inner_texts())
    page.get_by_role("button", name="Model").click()
    expect(shown).to_have_text(names)
    page.get_by_role("button", name="Model").click()
    expect(shown).to_have_text(names[::-1])

    page.locator("[data-show=done]").click()
    assert 0 < shown.count() < len(names)
    assert set(page.locator(".model:visible .verdict").all_inner_texts()) == {"on microbatch"}
    page.get_by_role("searchbox").fill("SALES")
    expect(shown).to_have_text(["sales"])

    finding = page.locator(".model:visible .finding").first
    expect(finding).to_be_hidden()
    shown.click()
    expect(finding).to_be_visible()


def test_the_plan_opens_the_models_that_it_names(visit):
    page = visit("audit")
    link = page.locator(".plan a").first
    page.locator("[data-show=done]").click()
    link.click()
    expect(page.locator(".model[open]:visible .name")).to_have_text([link.inner_text()])


def test_a_migration_shows_the_diff_that_it_proved(visit, reports):
    page = visit("migrate")
    report = json.loads((reports / "migrate.json").read_text(encoding="utf-8"))
    assert page.locator(".diff pre").text_content() == report["diff"] != ""
    expect(page.locator(".repair pre").first).to_have_text(report["runbook"]["cutover"][1]["command"])


def test_volume_draws_each_group_in_its_band(visit):
    page = visit("volume")
    expect(page.locator("figcaption b")).to_have_text(["Rows per day: a", "Rows per day: b"])
    expect(page.locator(".band")).to_have_count(2)
    tick = page.locator(".tick").first.bounding_box()
    page.mouse.move(tick["x"] + tick["width"] / 2, tick["y"] - 40)
    expect(page.locator(".tip b")).to_have_text("2024-12-20")


def test_a_fix_can_be_copied(visit):
    page = visit("replay", permissions=["clipboard-read", "clipboard-write"])
    code = page.locator(".fix .code").first
    code.get_by_role("button").click()
    expect(code.get_by_role("button")).to_have_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()") == code.locator("pre").inner_text()
