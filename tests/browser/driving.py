"""A browser tab on the dashboard, and what a user does in it."""

import re
from urllib.parse import parse_qsl, urlencode, urlsplit

from playwright.sync_api import TimeoutError as Timeout
from playwright.sync_api import expect
from tenacity import retry, retry_if_exception_type, stop_after_delay

PATIENCE_SECONDS = 90
_ONE_TRY_MS = 5000
# A busy server may take long to start a run, and the page looks at rest meanwhile. Some messages get no answer at all.
_NOTE_UNANSWERED = """
window.answerDue = 0;
window.WebSocket = class extends WebSocket {
  constructor(...address) { super(...address); this.addEventListener("message", () => (window.answerDue = 0)); }
  send(message) { window.answerDue = Date.now() + 5000; super.send(message); }
};
"""
AT_REST = """() => Date.now() > window.answerDue
    && document.querySelector('[data-test-script-state="notRunning"] .st-key-pages')
    && !document.querySelector('[data-stale="true"], [data-testid="stSkeleton"], [aria-busy="true"], .st-key-leaving')
    && !document.querySelector('.tsad-chart:not([data-state="drawn"])')"""


class Dashboard:
    """`page` is Playwright's page."""

    def __init__(self, page, server, selection):
        self.page, self.server, self.selection = page, server, selection
        self.problems, self._log_start = [], len(server.log)
        page.set_default_timeout(PATIENCE_SECONDS * 1000)
        page.add_init_script(_NOTE_UNANSWERED)
        page.on("pageerror", lambda error: self.problems.append(f"Script error: {error}"))
        page.on("console", self._check_console)
        page.on("request", lambda request: self._check_address(request.url))
        page.on("websocket", lambda socket: self._check_address(socket.url))

    def open(self, name="", **selection):
        """Load a page by its address, with the sample selected unless `data` or `model` say otherwise."""
        self.page.goto(f"{self.server.url}/{'' if name == 'data' else name}?{urlencode(self.selection | selection)}")
        return self.settle()

    def go(self, title):
        """Change page through the sidebar."""
        self.page.locator(".st-key-pages").get_by_role("link", name=title).click()
        return self.on(title)

    def on(self, title):
        """Wait until this page is showing."""
        expect(self.page.locator("h1")).to_have_text(title)
        return self.settle()

    def settle(self):
        """Wait until the page has stopped running and its time charts are drawn."""
        for _ in range(2):  # a run may be about to start
            self.page.wait_for_timeout(150)
            self.page.wait_for_function(AT_REST)
        return self.page

    def click(self, label):
        self.page.get_by_role("button", name=label).first.click()
        return self.settle()

    def choose(self, label, option):
        """Pick from a select box."""
        box = self.page.get_by_role("combobox", name=label).first
        box.scroll_into_view_if_needed()
        self._pick(box, option)
        return self.settle()

    def metric(self, label):
        """The locator of a metric's value."""
        named = self.page.get_by_test_id("stMetricLabel").get_by_text(label, exact=True)
        return self.page.get_by_test_id("stMetric").filter(has=named).get_by_test_id("stMetricValue")

    def download(self, label):
        """Click a download button, and give the path of the file."""
        with self.page.expect_download() as started:
            self.page.get_by_role("button", name=label).first.click()
        return started.value.path()

    @property
    def address(self):
        return dict(parse_qsl(urlsplit(self.page.url).query))

    def drag_across(self, key, start, end):
        """Drag over a time chart, between two shares of its width; equal shares make a click."""
        area = self.page.locator(f".st-key-{key} .nsewdrag").first
        area.scroll_into_view_if_needed()
        box = area.bounding_box()
        self._drag(*[(box["x"] + share * box["width"], box["y"] + 6) for share in (start, end)])
        return self.settle()

    def drag_threshold(self, pixels_down):
        """Doesn't wait for the answer."""
        box = self.page.locator(".tsad-chart .threshold:visible").bounding_box()
        x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        self._drag((x, y), (x, y + pixels_down))

    def close(self):
        """All that went wrong while the tab was open."""
        if self.page.get_by_test_id("stException").count() or self.page.get_by_text("A fault in tsad").count():
            self.problems.append("The page shows a fault.")
        if "Traceback" in (log := self.server.log[self._log_start :]):
            self.problems.append(log)
        self.page.context.close()
        return self.problems

    @retry(retry=retry_if_exception_type(Timeout), stop=stop_after_delay(PATIENCE_SECONDS), reraise=True)
    def _pick(self, box, option):
        """A scroll or a rerun closes the list, and a user would then open it again."""
        self.settle()
        wanted = self.page.get_by_role("option", name=option)
        if box.get_attribute("aria-expanded") != "true":
            box.click()
        self.page.get_by_role("option").first.wait_for(timeout=_ONE_TRY_MS)
        if not wanted.count():  # a long list holds only the options in view
            box.fill(option)
        wanted.first.click(timeout=_ONE_TRY_MS)

    def _drag(self, start, end):
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end, steps=4)
        self.page.mouse.up()

    def _check_console(self, message):
        # On a deep link, Streamlit first looks for its server beneath the page's own path.
        probing = re.search(r"\w/\w+/_stcore/(health|host-config)$", message.location.get("url", ""))
        if message.type == "error" and not probing:
            self.problems.append(f"Console: {message.text} at {message.location.get('url')}")

    def _check_address(self, url):
        parts = urlsplit(url)
        if parts.scheme in ("http", "https", "ws", "wss") and parts.netloc != urlsplit(self.server.url).netloc:
            self.problems.append(f"Request to another origin: {url}")
