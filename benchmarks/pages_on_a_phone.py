"""Times the roll call and a shift's timeline in Chromium, as on a cheap phone, and prints a Markdown table.

    python -m benchmarks.pages_on_a_phone [--workers 600] [--runs 5] [--keep FOLDER]

The CPU is slowed four times, and the link carries 1.6 Mbit/s with a round trip of 150 ms. A first visit has a login
and an empty cache. A page counts as ready once it is painted and all of its HTML is read; neither page needs a script
for that. The scripts' own time is given beside it.
"""

import argparse
import logging
import shutil
import tempfile
from pathlib import Path
from statistics import median
from threading import Thread
from typing import Any

from benchmarks.pages import build, in_site

CPU_SLOWED_BY = 4
LINK = {"offline": False, "latency": 150, "downloadThroughput": 1.6e6 / 8, "uploadThroughput": 750e3 / 8}
PHONE = {"viewport": {"width": 390, "height": 800}, "is_mobile": True, "has_touch": True}
TIMES = """async () => {
  const painted = await new Promise((resolve) => {
    const observer = new PerformanceObserver((list) => resolve(list.getEntries().at(-1)));
    observer.observe({ type: "largest-contentful-paint", buffered: true });
  });
  const [page] = performance.getEntriesByType("navigation");
  const files = [page, ...performance.getEntriesByType("resource")];
  return {
    ready: Math.max(painted.startTime, page.domInteractive) / 1000,
    scripts: page.domContentLoadedEventEnd / 1000,
    kilobytes: files.reduce((sum, file) => sum + file.transferSize, 0) / 1000,
  };
}"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--workers", type=int, default=600)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--keep", type=Path, help="build the site here, or use the one that is here")
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = (asked.keep or Path(scratch)) / f"{asked.workers}-workers"
        in_site(folder, build, asked.workers)
        timings = in_site(folder, time_visits, asked.runs)
    print("| Page | Visit | Ready, s | Scripts have run, s | KB |")
    print("|---|---|--:|--:|--:|")
    for (name, visit), runs in timings.items():
        usual = {figure: median(run[figure] for run in runs) for figure in runs[0]}
        print(f"| {name} | {visit} | {usual['ready']:.2f} | {usual['scripts']:.2f} | {usual['kilobytes']:.0f} |")


def time_visits(runs: int) -> dict[tuple[str, str], list[dict[str, float]]]:
    from playwright.sync_api import sync_playwright

    from benchmarks.pages_timing import client_of, filled

    url = serve()
    client = client_of("supervisor")
    cookies = [{"name": name, "value": cookie.value, "url": url} for name, cookie in client.cookies.items()]
    pages = {"Roll call": ("/", ".roll li"), "Shift": (filled("/shifts/<pk>/"), ".plot .band")}
    timings: dict[tuple[str, str], list[dict[str, float]]] = {}
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
        for name, (path, wanted) in pages.items():
            for run in range(runs + 1):
                page = slow_phone(browser, cookies)
                for visit in ("first", "later"):
                    page.goto(url + path, timeout=120_000)
                    assert page.locator(wanted).first.is_visible()
                    if run:  # the run before warms the server
                        timings.setdefault((name, visit), []).append(page.evaluate(TIMES))
                page.context.close()
    return timings


def serve() -> str:
    """Serve the site from this process, whose clock stands still, and give its address."""
    from django.core.servers.basehttp import ThreadedWSGIServer, WSGIRequestHandler

    from sanitation_site.wsgi import application

    logging.getLogger("django.server").disabled = True
    server = ThreadedWSGIServer(("127.0.0.1", 0), WSGIRequestHandler)
    server.set_app(application)
    Thread(target=server.serve_forever, daemon=True).start()
    return f"http://localhost:{server.server_port}"


def slow_phone(browser: Any, cookies: list[dict[str, str]]) -> Any:
    """A page in a new profile."""
    # Chromium does not slow what a service worker fetches, so with one a later visit would seem to have no link.
    context = browser.new_context(**PHONE, service_workers="block")
    context.add_cookies(cookies)
    page = context.new_page()
    tools = context.new_cdp_session(page)
    tools.send("Network.enable")
    tools.send("Network.emulateNetworkConditions", LINK)
    tools.send("Emulation.setCPUThrottlingRate", {"rate": CPU_SLOWED_BY})
    return page


if __name__ == "__main__":
    main()
