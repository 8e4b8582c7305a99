"""Every kind of report on a phone and on paper, in Chromium and in Firefox."""

import base64
import re
import shutil
import subprocess
from xml.etree import ElementTree

import networkx as nx
import pytest

import lexevo
from lexevo.experiments.replication import evolution, learning
from lexevo.viz.report.discovery import save_discovery
from lexevo.viz.report.induction import write_induction_report
from tests.viz.firefox import firefox
from tests.viz.test_report import SMALL, pictures, report, text_of

PHONE, A4 = 390, 688  # CSS pixels across, within the margins for A4.
OTHERS = [
    "replication",
    "discovery",
    "induction",
    "phonology",
    "sensitivity",
    "calibration",
    "power",
]
KINDS = ["run", "sweep", *(pytest.param(kind, marks=pytest.mark.slow) for kind in OTHERS)]
# What sticks out of the page or of its cell, and the least size at which a plot's text is drawn.
MEASURE = """
const width = document.documentElement.clientWidth;
const cells = [...document.querySelectorAll("td, th, pre, img, h1, .verdict")];
const cut = cells.filter((cell) => cell.checkVisibility() && (
  cell.getBoundingClientRect().right > width || cell.scrollWidth > cell.clientWidth + 1));
const sizes = [...document.querySelectorAll(".picture img")].map((image) => {
  const svg = decodeURIComponent(image.currentSrc);
  const fonts = [...svg.matchAll(/font(?:-size)?: ([\\d.]+)px/g)].map((found) => +found[1]);
  return Math.min(...fonts) * image.clientWidth / svg.match(/viewBox="0 0 ([\\d.]+)/)[1];
});
const clipped = [...document.querySelectorAll(".picture img")].flatMap((image) => {
  const holder = document.body.appendChild(document.createElement("div"));
  holder.innerHTML = decodeURIComponent(image.currentSrc).replace(/^.*?(?=<svg)/s, "");
  const edge = holder.firstChild.getBoundingClientRect();
  const beyond = [...holder.querySelectorAll("text")].filter((text) => {
    const box = text.getBoundingClientRect();
    return box.left < edge.left - 1 || box.right > edge.right + 1;
  });
  holder.remove();
  return beyond;
});
cut.push(...clipped);
return {
  width,
  cut: cut.map((cell) => cell.textContent),
  overflow: document.documentElement.scrollWidth - width,
  text: Math.min(...sizes),
  broken: [...document.images].filter((image) => !image.naturalWidth).length,
};
"""


def run(folder):
    events = [{"generation": 2, "action": "split"}]
    design = {"network": "karate", "group_by": "club", "events": events, "replicates": 2}
    return report(folder, groups={"elders": {"size": 2, "turnover": 0.5}}, **design)[1]


def sweep(folder):
    """Its table is too wide for A4, and its labels for a phone."""
    keys = ["coinage_selection", "encounter_selection", "talkativeness", "inventiveness", "sigma"]
    points = [dict.fromkeys(keys, n + 0.125) | {"network": "karate"} for n in (1, 2, 188)]
    return report(folder, points=points, replicates=2)[1]


def phonology(folder):
    settings = {"language": "english-phonotactics", "concepts": 2000, "monomorphemes": None}
    return report(folder, replicates=2, **settings)[1]


def sensitivity(folder):
    nx.write_graphml(nx.path_graph(3), network := folder / "village.graphml")
    free = {"sigma": (0.5, 2), "coinage_selection": (0, 2)}
    settings = SMALL | {"network": network, "generations": 3, "learner": "optimum"}
    lexevo.sensitivity(free=free, samples=8, seed=1, out=folder / "out", **settings)
    return folder / "out" / "report.html"


def calibration(folder):
    free = {"coinage_selection": (0, 1), "sigma": (0.01, 1, "log")}
    design = {"targets": {"weight_*": (0.5, 1)}, "hold_out": 0.5, "samples": 24, "waves": 1}
    lexevo.calibrate(free=free, learner="optimum", generations=5, seed=1, out=folder, **design)
    return folder / "report.html"


def power(folder):
    design = {"vary": {"sigma": [0.1, 1]}, "replicates": 6, "difference": 0.01}
    lexevo.power(generations=5, seed=1, out=folder, **design)
    return folder / "report.html"


def replication(folder):
    with pytest.MonkeyPatch.context() as patch:
        for name, length in {"FIGURE": 20, "LONG": 40, "COLLAPSE": 200}.items():
            patch.setattr(evolution, f"{name}_LENGTH", length)
        patch.setattr(learning, "RUNS", 20)
        (navajo := folder / "navajo.csv").write_text(
            "segments\n" + "s a + s a\nʃ a + ʃ a\n" * 9, "utf-8"
        )
        return lexevo.reproduce(folder / "out", navajo=navajo).report


def discovery(folder):
    (words := folder / "words.csv").write_text(
        "word,segments\nturd,t t a\nb,a t a\nc,k a t\ndog-turd,a t t a\n"  # A note names the last.
    )
    rows = ["dog-turd,a t + t a", *(f"w{n},a {'tk'[n % 2]} + {'kt'[n % 2]} a" for n in range(40))]
    (compounds := folder / "compounds.csv").write_text("\n".join(["word,segments", *rows]))
    (grammar := folder / "grammar.tsv").write_text("constraint\tweight\n*{t}{t}\t2\n*{k}{t}\t1\n")
    found = lexevo.discover(compounds, monomorphemes=words, grammar=grammar, draws=500, seed=1)
    return save_discovery(found, folder / "out")


def induction(folder):
    rows = [f"w{n},{'ptk'[n % 3]} a {'ptk'[n // 3 % 3]} a" for n in range(90)]
    (words := folder / "words.csv").write_text("\n".join(["word,segments", "turd,a p t", *rows]))
    found = lexevo.induce(words, features="ipa", tiers="none", max_constraints=4)
    return write_induction_report(found, folder / "report.html")


@pytest.fixture(scope="module", params=KINDS)
def path(request, tmp_path_factory):
    return globals()[request.param](tmp_path_factory.mktemp(f"private-{request.param}"))


def opened(browser, path, width):
    page = browser.new_page()
    page.set_viewport_size({"width": width, "height": 800})
    page.goto(path.as_uri())
    return page


def assert_fits(found):
    assert (found["cut"], found["overflow"], found["broken"]) == ([], 0, 0)
    assert found["text"] >= 8


def assert_all_is_printed(pdf, path):
    """Each number of each table is whole, and folded tables are there too."""
    if not shutil.which("pdftotext"):
        pytest.skip("There is no pdftotext on PATH")
    done = subprocess.run(["pdftotext", "-", "-"], input=pdf, capture_output=True, check=True)
    cells = " ".join(re.findall(r"<td[^>]*>(.*?)</td>", path.read_text("utf-8"), flags=re.S))
    numbers = re.compile(r"(?<![\w#])\d[\d,.]*\d")
    assert not set(numbers.findall(cells)) - set(numbers.findall(done.stdout.decode()))


@pytest.mark.thorough
def test_it_introduces_itself_and_shows_no_path_or_slur(path):
    assert 'class="introduction"' in path.read_text("utf-8")
    assert not re.search("private-|turd", " ".join([text_of(path), *pictures(path)]))
    assert ("t***" in text_of(path)) == bool(re.search("private-(discovery|induction)", str(path)))


def test_it_fits_a_phone(path, browser):
    page = opened(browser, path, PHONE)
    for summary in page.locator("summary").all():
        folded = summary.locator("xpath=../following-sibling::div[1]")
        assert not folded.is_visible()
        summary.click()
        assert folded.is_visible()
    assert_fits(page.evaluate(f"() => {{ {MEASURE} }}"))


@pytest.mark.thorough
def test_it_fits_a4_with_nothing_folded_away(path, browser):
    page = opened(browser, path, A4)
    page.emulate_media(media="print")
    assert_fits(page.evaluate(f"() => {{ {MEASURE} }}"))
    assert all(table.is_visible() for table in page.locator("table").all())
    assert_all_is_printed(page.pdf(format="A4"), path)


@pytest.mark.thorough
def test_every_plot_can_be_saved(path, browser):
    page = opened(browser, path, 1000)
    links = page.locator(".picture").get_by_role("link", name="Save SVG")
    assert links.count() == len(pictures(path)) > 0
    with page.expect_download() as download:
        links.last.click()
    assert ElementTree.parse(download.value.path()).getroot().tag.endswith("svg")


@pytest.fixture(scope="module")
def marionette(tmp_path_factory):
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("There is no firefox on PATH")
    with firefox(program, tmp_path_factory.mktemp("profile")) as send:
        yield send


@pytest.mark.slow
def test_firefox_shows_and_prints_it(path, marionette, tmp_path):
    # Its window cannot be as narrow as a phone, but a frame can.
    frame = f'<iframe src="{path.as_uri()}" width="{PHONE}" height="30000"></iframe>'
    (tmp_path / "phone.html").write_text(frame)
    marionette("Navigate", url=(tmp_path / "phone.html").as_uri())
    marionette("SwitchToFrame", id=0)
    assert_fits(found := marionette("ExecuteScript", script=MEASURE, args=[]))
    assert found["width"] == PHONE
    marionette("Navigate", url=path.as_uri())
    assert_fits(marionette("ExecuteScript", script=MEASURE, args=[]))
    pdf = marionette("Print", page={"width": 21, "height": 29.7}, shrinkToFit=False)
    assert_all_is_printed(base64.b64decode(pdf), path)
