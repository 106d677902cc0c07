"""The built site: its formulas, its search, its copy buttons and the length of its pages."""

import json
import re
import subprocess
import sys
import threading
from collections import Counter
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from browser import browse, needs_browser

pytest.importorskip("mkdocs")
pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("site")]

ROOT = Path(__file__).parents[2]
# Each query, and the pages of which one must come first.
QUERIES = {
    "--max-size": ("fit", "reading-a-model"),
    "fit --no-holdout": ("fit", "reading-a-model", "requests", "studies", "numbers"),
    "--footer-rows": ("reference", "input"),
    "sensitivity": ("sign-off",),
    "threshold": ("scores",),
    "compare": ("sign-off",),
    "CertifiedClassifier": ("fit", "studies", "alternatives"),
}
PROBE = """<body><img src="/wait"><script>
const pause = () => new Promise(done => setTimeout(done, 100));
const visit = path => new Promise(done => {
  const frame = Object.assign(document.createElement("iframe"), {src: path, width: 1300, height: 800});
  frame.onload = () => done(frame.contentDocument);
  document.body.append(frame);
});
async function all(page, selector) {
  for (let n = 0; n < 50 && !page.querySelector(selector); n++) await pause();
  return [...page.querySelectorAll(selector)];
}
(async () => {
  const seen = {found: {}, heights: {}, copied: []};
  for (const query of QUERIES) {
    const links = await all(await visit("/?q=" + encodeURIComponent(query)), ".md-search-result__link");
    seen.found[query] = links.map(link => link.pathname.split("/")[1]);
  }
  for (const name of PAGES) seen.heights[name] = (await visit(`/${name}/`)).body.scrollHeight;
  const page = await visit("/tutorial-fit/");
  page.execCommand = () => seen.copied.push([...page.querySelectorAll("textarea")].pop().value);
  for (const button of await all(page, "[data-clipboard-target]")) button.click();
  fetch("/seen", {method: "POST", body: JSON.stringify(seen)});
})();
</script>"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    subprocess.run([sys.executable, "-m", "mkdocs", "build", "--site-dir", folder], cwd=ROOT, check=True)
    return folder


@pytest.fixture(scope="module")
def pages(site):
    return {page.parent.name: page.read_text(encoding="utf-8") for page in site.glob("*/index.html")}


@pytest.fixture(scope="module")
def seen(site, pages, tmp_path_factory):
    """What a reader's browser saw. Search needs a server, whose slow image keeps the browser open until it is done."""
    found, is_done = {}, threading.Event()

    class Handler(SimpleHTTPRequestHandler):
        def do_GET(self):
            if self.path == "/wait":
                is_done.wait(100)
            super().do_GET()

        def do_POST(self):
            found.update(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            is_done.set()

    api = [name for name in pages if name.startswith("api")]
    (site / "probe.html").write_text(PROBE.replace("QUERIES", json.dumps([*QUERIES])).replace("PAGES", json.dumps(api)))
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=site)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        start = tmp_path_factory.mktemp("browser") / "start.html"
        start.write_text(f'<iframe src="http://127.0.0.1:{server.server_port}/probe.html"></iframe>')
        try:
            browse(start, "--dump-dom")
        finally:
            server.shutdown()
    return found


def test_every_formula_is_typeset(pages):
    assert pages["theorems"].count("<msqrt>") > 20
    for name, page in pages.items():
        assert 'class="arithmatex"' not in page, name
        assert [each for each in re.findall("<math.*?</math>", page, re.DOTALL) if "\\" in each] == [], name
        assert "$" not in re.sub("<(code|script).*?</\\1>|<[^>]*>", "", page, flags=re.DOTALL), name


def test_nothing_is_loaded_from_outside(pages):
    assert re.findall(r'<(?:script|link|img)[^>]* (?:src|href)="(?:\w+:)?//[^"]*', "".join(pages.values())) == []


def test_no_name_is_drawn_twice(pages):
    names = re.findall(r'<h\d id="errbound\.(?:\w+\.)?([A-Z]\w+|bias_variance)" class="doc', "".join(pages.values()))
    assert {"CertifiedClassifier", "SRMSearch", "Halfspaces"} <= set(names)
    assert [name for name, n in Counter(names).items() if n > 1] == []


@needs_browser
@pytest.mark.parametrize("query", QUERIES)
def test_search_finds_flags_and_synonyms_and_puts_the_task_first(seen, query):
    assert seen["found"][query][0] in QUERIES[query]


@needs_browser
def test_copying_takes_the_command_alone(seen):
    assert "errbound verify model.json orders.csv" in seen["copied"]
    assert seen["copied"][0].startswith("import numpy as np\n")
    assert any(text.startswith("from fraud_model import predict\npredict(") for text in seen["copied"])
    assert [text for text in seen["copied"] if re.search(r"^(\$|>>>|Guarantee|'fraud')", text, re.MULTILINE)] == []


@needs_browser
def test_no_api_page_is_endless(seen):
    assert max(seen["heights"].values()) < 30_000, seen["heights"]
