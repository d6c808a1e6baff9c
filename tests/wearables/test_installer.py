"""The installer in Chromium, with stand-ins for Web Bluetooth and for the watch."""

from pathlib import Path

import pytest

from tests.factories import make_worker
from tests.wearables.bangle import samples_at_site
from uploads import pairing


class Installer:
    def __init__(self, visitor, watch):
        self.page = visitor.page
        self.watch = watch
        self.tamper = lambda line: line  # gives None to break the link
        self.page.expose_function("toWatch", self.to_watch)
        self.page.add_init_script(path=Path(__file__).with_name("bluetooth.js"))
        self.page.add_init_script("const wait = setTimeout; setTimeout = (f, ms, x) => wait(f, ms < 2000 ? 0 : ms, x)")

    def to_watch(self, line):
        if (line := self.tamper(line)) is None:
            return None
        self.watch.received = ""
        self.watch.do("type", line)
        return self.watch.received

    def install(self, code=None):
        """Press Install, and give the page's last word."""
        if code is not None:
            self.page.fill("[name=code]", code)
        self.page.get_by_role("button", name="Install").click()
        self.page.locator("#install button:enabled").wait_for()
        self.watch.received = ""
        return self.page.locator("[data-notice]:visible").inner_text()


@pytest.fixture
def visitor(visit, live_server):
    return visit(live_server, width=390)


def test_a_card_installs_an_app_that_sends_and_a_broken_link_spoils_nothing(visitor, bangle, worker):
    installer = Installer(visitor, bangle)
    [code] = pairing.issue([worker.watch])
    bangle.do("put", {"setting.json": '{"timezone": 5.5}'})
    visitor.page.goto(f"/pair/#{code}")
    visitor.page.get_by_role("link", name="Install on a Bangle.js 2").click()
    visitor.page.get_by_text("not been tried on a real watch").wait_for()

    bangle.set(model=1)
    assert "not a Bangle.js 2" in installer.install()
    bangle.set(model=2, firmware="2v19.80")
    assert "older than 2v20" in installer.install()
    bangle.set(firmware="2v29")
    installer.tamper = lambda line: None if "broomline.backlog.js~" in line else line
    assert "broke off" in installer.install()
    installer.tamper = lambda line: line.replace('atob("Ly8g', 'atob("Ly9g')
    assert "arrived damaged" in installer.install()
    assert "broomline.app.js" not in bangle.do("files")

    installer.tamper = lambda line: line
    assert "Installed as watch-001" in installer.install()
    visitor.check_page()
    files = bangle.do("files")
    assert not [name for name in files if name.endswith("~")]
    assert '"timezone":5.5' in files["setting.json"]
    assert bangle.phrases == ["hold-for-help", "stopped", "all-sent"]
    bangle.swipe("right")
    bangle.wait(8)
    assert len(samples_at_site(worker.watch)) == 125

    # An update keeps the key and the samples. Another wearer's card must not take them over.
    bangle.set(connected=False)
    bangle.wait(4)
    bangle.set(connected=True)
    [other_code] = pairing.issue([make_worker("002").watch])
    assert "still holds unsent samples of watch-001" in installer.install(other_code)
    assert "Installed as watch-001" in installer.install("")
    bangle.swipe("left")
    bangle.wait(30)
    assert len(samples_at_site(worker.watch)) == len(bangle.do("measured"))


def test_the_page_says_when_it_cannot_install(visitor, client, settings):
    assert "address begins with https" in client.get("/bangle/").text
    settings.SITE_URL = "https://testserver"
    visitor.page.add_init_script("delete Navigator.prototype.bluetooth")
    visitor.page.goto("/bangle/")
    visitor.page.get_by_text("no Web Bluetooth").wait_for()
