"""The manual's code runs, its links lead somewhere, and every public name is documented."""

import doctest
import inspect
import pkgutil
import re
import subprocess
import sys
from pathlib import Path

import anywidget
import pytest
from bs4 import BeautifulSoup

import ksil_core
import ksil_viz
from scripts.build_site import build
from tests.browser.driver import Tab
from tests.manual import blocks, run_python
from tests.marks import release_only

ROOT = Path(__file__).parents[2]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/**/*.md"))]
SLOW_PAGES = {"teaching.md", "core.md"}
PUBLIC = {name: getattr(p, name) for p in (ksil_core, ksil_viz) for name in p.__all__}
# `make test` is this very run, and tests/browser/test_hosts.py runs the other two.
TESTED_COMMANDS = {"make test", "make lab", 'pip install ".[lab]"'}
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@pytest.mark.parametrize(
    "page",
    [release_only(page) if page.name in SLOW_PAGES else page for page in PAGES],
    ids=lambda page: page.name,
)
def test_code_blocks_run(page, tmp_path):
    examples = blocks(page.read_text(encoding="utf-8"))
    for language, code in examples:
        assert language in ("python", "sh", "text"), "a block that nothing runs"
        if language == "sh":
            assert {line.split("#")[0].strip() for line in code.splitlines()} <= TESTED_COMMANDS
    run_python(examples, tmp_path)


@every_page
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in titles]


def callables(public):
    yield public
    if inspect.isclass(public):
        for name, member in inspect.getmembers_static(public, inspect.isfunction):
            inherited = hasattr(anywidget.AnyWidget, name)
            if member.__module__.startswith("ksil_") and not (name[0] == "_" or inherited):
                yield member


@pytest.mark.parametrize("name", PUBLIC)
def test_a_public_name_has_a_numpydoc_docstring_and_a_place_in_the_manual(name):
    assert re.search(r"^(Parameters|Attributes)\n-+$", inspect.getdoc(PUBLIC[name]), re.M)
    for each in callables(PUBLIC[name]):
        text = inspect.getdoc(each)
        assert text, each
        if inspect.isfunction(each):
            parameters = set(inspect.signature(each).parameters) - {"self"}
            assert parameters <= set(re.findall(r"\w+", text)), each
    assert any(f"`{name}" in page.read_text(encoding="utf-8") for page in PAGES)


def test_docstring_examples():
    runner = doctest.DocTestRunner()
    for public in PUBLIC.values():
        for example in doctest.DocTestFinder().find(public):
            runner.run(example)
    failed, attempted = runner.summarize(verbose=False)
    assert failed == 0 < attempted


def assert_parameters_are_true(reference):
    """Every parameter of every signature on the page is described, with its real default."""
    checked = 0
    for heading in BeautifulSoup(reference, "html.parser").select(".doc-object > .doc-heading"):
        real = pkgutil.resolve_name(heading["id"].replace(".", ":", 1))
        if not (callable(real) and heading.parent.select(":scope > .doc-signature")):
            continue
        shown = {}
        for item in heading.parent.select(":scope > .doc-contents > ul > li"):
            if item.parent.find_previous("span", "doc-section-title").text == "Parameters:":
                default = item.find(string=re.compile("default:"), recursive=False)
                shown[item.b.text.lstrip("*")] = default and default.find_next("code").text
                assert item.select_one(".doc-md-description").text.strip(), (real, item.b.text)
        parameters = [p for p in inspect.signature(real).parameters.values() if p.name != "self"]
        assert sorted(shown) == sorted(each.name for each in parameters), real
        for each in (p for p in parameters if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)):
            written = (
                eval(shown[each.name], vars(inspect.getmodule(real)))
                if shown[each.name]
                else each.empty
            )
            assert written == each.default, (real, each.name)
            checked += 1
    assert checked > 300


def assert_it_is_searched_from_disk(browser, page):
    tab = Tab(browser)
    tab.page.goto(page.as_uri())
    tab.page.get_by_role("button", name="Search").first.click()
    tab.page.get_by_role("combobox").fill("Yellowbrick")
    tab.page.locator('a[href*="#from-yellowbrick"]').first.click()
    tab.page.wait_for_url("**/migrating.html*")
    assert tab.errors == tab.outside == []


@pytest.mark.release
def test_the_site_builds_without_a_warning_and_has_a_true_reference(browser, tmp_path):
    subprocess.run([sys.executable, "-m", "scripts.build_site", tmp_path], cwd=ROOT, check=True)
    reference = "".join(page.read_text("utf-8") for page in tmp_path.glob("reference/*.html"))
    assert "{parameters}" not in reference
    assert_parameters_are_true(reference)
    assert reference.count(ksil_viz.KSelector.card.settings["edits"].doc[:30]) == 3
    assert [name for name in PUBLIC if f'.{name}"' not in reference] == []
    for page in tmp_path.glob("**/*.html"):
        for source in re.findall(r'<(?:img|iframe) [^>]*src="([^"]+)"', page.read_text("utf-8")):
            assert (page.parent / source).exists(), (page.name, source)
    assert "<iframe" in (tmp_path / "how-to" / "teaching.html").read_text("utf-8")
    assert_it_is_searched_from_disk(browser, tmp_path / "how-to" / "texts.html")


@pytest.mark.parametrize(
    ("name", "text", "complaint"),
    [
        ("index.md", "[a page](gone.md)", "page does not exist"),
        ("index.md", "[a heading](install.md#gone)", "anchor does not exist"),
        ("index.md", "::: faulty.double", "'gone' does not appear"),
        ("unlisted.md", "# Unlisted", "unlisted.md is not in the nav"),
    ],
    ids=["link", "anchor", "docstring", "nav"],
)
def test_a_warning_fails_the_build(name, text, complaint, tmp_path, capfd):
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs" / "install.md").write_text("# Installing")
    (tmp_path / "docs" / name).write_text(text)
    docstring = "Double.\n\nParameters\n----------\ngone : int\n    A number.\n"
    (tmp_path / "faulty.py").write_text(f"def double(x):\n    {docstring!r}")
    with pytest.raises((SystemExit, RuntimeError)) as failure:
        build(tmp_path)
    assert complaint in str(failure.value) + capfd.readouterr().err
