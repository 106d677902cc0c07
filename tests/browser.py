"""Headless Chromium. Where it is missing its tests are skipped, unless REQUIRE_PROGRAMS is set."""

import html
import json
import os
import re
import shutil
import subprocess

import pytest

BROWSER = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
needs_browser = pytest.mark.skipif(
    BROWSER is None and not os.environ.get("REQUIRE_PROGRAMS"), reason="there is no Chromium to open the page in"
)
# It lays out page.html at the width of a phone and of a desktop, and lists what is wrong.
MEASURER = r"""<iframe src="page.html" width="390"></iframe><iframe src="page.html" width="1400"></iframe><script>
onload = () => {
  const faults = [], plots = [];
  let numbers = 0;
  for (const page of [frames[0].document, frames[1].document]) {
    page.querySelectorAll("details").forEach((each) => (each.open = true));
    page.querySelectorAll(".reveal").forEach((each) => each.click());
    const walker = page.createTreeWalker(page.body, NodeFilter.SHOW_TEXT), range = page.createRange();
    for (let node; (node = walker.nextNode()); ) {
      if (node.parentElement.closest("style, script, code")) continue;
      // A column is squeezed if even a word in it is broken.
      for (const found of node.data.matchAll(/-?\d[\d,.]*(e-\d+)?%?|[A-Za-z]+/g)) {
        range.setStart(node, found.index);
        range.setEnd(node, found.index + found[0].length);
        if (new Set([...range.getClientRects()].map((each) => each.top)).size > 1) faults.push(found[0]);
        numbers += /\d/.test(found[0]);
      }
    }
    if (page.documentElement.scrollWidth > page.documentElement.clientWidth) faults.push("the page scrolls sideways");
    for (const each of page.querySelectorAll(".panel, .table > *, img"))
      if (each.getBoundingClientRect().width < 320) faults.push("squeezed: " + each.tagName);
    // So is one whose cell has five lines or more, of under ten letters each.
    for (const each of page.querySelectorAll("td, th, dd, .test, .leaf")) {
      range.selectNodeContents(each);
      const lines = new Set([...range.getClientRects()].map((box) => Math.round(box.bottom))).size;
      if (lines > 4 && each.textContent.trim().length < 10 * lines && !each.querySelector("svg"))
        faults.push("squeezed: " + each.textContent);
    }
    for (const each of page.querySelectorAll(".scroll > table"))
      if (each.offsetWidth > each.parentElement.offsetWidth) faults.push("cut off: " + each.textContent.slice(0, 80));
    plots.push(...[...page.images].map((each) => each.naturalWidth));
  }
  document.body.dataset.found = JSON.stringify({faults, numbers, plots});
};</script>"""


def browse(path, *options):
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
    flags += " --disable-component-update --disable-sync"
    as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
    command = [BROWSER, *flags.split(), *as_root, f"--user-data-dir={path.parent / 'profile'}", *options, path.as_uri()]
    return subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout


def found_by(script, folder):
    """Run a page that frames others in the folder, and give what it found."""
    (folder / "player.html").write_text(script)
    page = browse(folder / "player.html", "--dump-dom", "--allow-file-access-from-files")
    return json.loads(html.unescape(re.search('data-found="(.*?)"', page)[1]))
