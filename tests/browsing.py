"""A person at a browser. Any console error or request to another host fails the test."""

from axe_playwright_python.sync_playwright import Axe

from tests.factories import PASSWORD


class Visitor:
    def __init__(self, browser, url, width=1280):
        self.url, self.problems = url, []
        self.page = browser.new_context(base_url=url, viewport={"width": width, "height": 800}).new_page()
        self.page.set_default_timeout(60_000)
        self.page.on("console", lambda message: message.type == "error" and self.problems.append(message.text))
        self.page.on("pageerror", lambda error: self.problems.append(str(error)))
        self.page.on("request", self._check_host)
        self.page.on("dialog", lambda dialog: dialog.accept())

    def log_in(self, username, password=PASSWORD):
        self.page.goto("/login/")
        self.page.fill("[name=username]", username)
        self.page.fill("[name=password]", password)
        self.page.get_by_role("button", name="Log in").click()
        self.page.get_by_role("button", name="Log out").wait_for()

    def check_page(self):
        """No serious axe-core finding, and nothing wider than the window."""
        findings = Axe().run(self.page).response["violations"]
        serious = [finding for finding in findings if finding["impact"] in ("serious", "critical")]
        assert not [(finding["id"], [node["html"] for node in finding["nodes"]]) for finding in serious]
        assert self.page.evaluate("document.documentElement.scrollWidth <= innerWidth"), self.page.url

    def _check_host(self, request):
        if not request.url.startswith((self.url, "data:", "blob:")):
            self.problems.append(f"A request to {request.url}")
