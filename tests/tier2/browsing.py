"""Chromium, and a page in it. WIKIMILL_SCREENSHOTS names a directory for pictures."""

import json
import os
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import parse_qs

from chromium import start_chromium
from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException, TimeoutException
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.ui import Select, WebDriverWait

DESKTOP, PHONE = (1280, 860), (390, 800)
AXE = Path(os.environ.get("WIKIMILL_AXE", Path(__file__).parents[2] / "target/npm/node_modules/axe-core/axe.min.js"))

# Stands between the page and the network. The answer to a request that a rule matches is held, replaced or broken.
NETWORK = """
{
  const real = fetch;
  Object.assign(window, { rules: {}, held: [] });
  window.fetch = async (url, options) => {
    const rule = Object.entries(rules).find(([part]) => url.includes(part))?.[1];
    if (typeof rule === "number") return new Response("<html>", { status: rule, headers: rule === 429 ? { "retry-after": 1 } : {} });
    if (rule === "break") return new Response(new ReadableStream({ pull: (body) => body.error(new TypeError("network error")) }));
    const response = await real(url, options);
    if (rule === "hold") await new Promise((release) => held.push(release));
    return response;
  };
}
"""

FIND = """
const [selector, text] = arguments;
return [...document.querySelectorAll(selector)].find((found) => found.checkVisibility() && found.innerText.includes(text));
"""


@contextmanager
def chromium(downloads=None):
    with start_chromium(downloads) as browser:
        browser.execute_cdp_cmd("Page.addScriptToEvaluateOnNewDocument", {"source": NETWORK})
        browser.execute_cdp_cmd("Network.enable", {})
        yield browser


class Page:
    def __init__(self, browser, address, size=DESKTOP, scheme="light", language="en-US"):
        self.browser = browser
        browser.get("about:blank")
        self.show_as(size, scheme)
        self.block()
        browser.execute_cdp_cmd("Emulation.setUserAgentOverride", {"userAgent": "", "acceptLanguage": language})
        browser.get_log("browser")
        browser.get(address)

    def show_as(self, size, scheme):
        metrics = {"width": size[0], "height": size[1], "deviceScaleFactor": 1, "mobile": size == PHONE}
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
        self.width = size[0]

    def run(self, script, *arguments):
        return self.browser.execute_script(script, *arguments)

    def go(self, place):
        self.run("location.hash = arguments[0]", place)

    def texts(self, selector):
        return self.run(
            "return [...document.querySelectorAll(arguments[0])].map((it) => it.innerText.trim())", selector
        )

    def until(self, condition):
        try:
            return WebDriverWait(self.browser, 30, 0.03, [StaleElementReferenceException]).until(lambda _: condition())
        except TimeoutException:
            shown = f"{self.browser.current_url}\n{self.texts('body')[0][:3000]}\n{self.browser.get_log('browser')}"
            raise AssertionError(shown) from None

    def find(self, selector, text=""):
        return self.until(lambda: self.run(FIND, selector, text))

    def expect(self, selector, texts):
        self.until(lambda: self.texts(selector) == texts)

    def option(self, name):
        """The values of a parameter in the address."""
        return parse_qs(self.browser.current_url.partition("?")[2]).get(name, [])

    def press(self, *keys):
        webdriver.ActionChains(self.browser, 0).send_keys(*keys).perform()

    def tab_to(self, selector, text=""):
        """Goes there by the Tab key alone."""
        self.find(selector, text)
        ahead = """
            const stops = [...document.querySelectorAll("a[href], button, input, select, summary, [tabindex='0']")];
            const order = (a, b) => Boolean(a.compareDocumentPosition(b) & Node.DOCUMENT_POSITION_FOLLOWING);
            const [from, to] = [document.activeElement, arguments[0]];
            return from === to ? 0 : order(from, to) ? Math.max(1, stops.filter((it) => order(from, it) && order(it, to)).length >> 1) : -1"""
        for _ in range(60):
            steps = self.run(ahead, self.find(selector, text))
            if steps == 0:
                return
            keys = webdriver.ActionChains(self.browser, 0)
            back = steps < 0
            (
                keys.key_down(Keys.SHIFT).send_keys(Keys.TAB).key_up(Keys.SHIFT)
                if back
                else keys.send_keys(Keys.TAB * steps)
            ).perform()
        raise AssertionError(f"Tab does not reach {selector}")

    def pick(self, selector, typed, option):
        self.find(selector).send_keys(typed)
        self.find("[aria-busy=false] [role=option]", option).click()

    def select(self, selector, words):
        Select(self.find(selector, words)).select_by_visible_text(words)

    def field(self, label):
        return self.find(f"#{self.find('label', label).get_attribute('for')}")

    def treat(self, rules):
        """From a part of an address to "hold", "break" or a status."""
        self.run("rules = arguments[0]", rules)

    def release(self, count=1):
        """Lets the held answers through, the last one first."""
        self.until(lambda: self.run("return held.length") >= count)
        self.run("rules = {}; while (held.length) held.pop()()")

    def block(self, *patterns):
        self.browser.execute_cdp_cmd("Network.setBlockedURLs", {"urls": patterns})

    def is_on_screen(self, element):
        box = self.run("return arguments[0].getBoundingClientRect().toJSON()", element)
        return 0 <= box["left"] and box["right"] <= self.width and 0 <= box["top"] < self.run("return innerHeight")

    def script_errors(self):
        return [entry["message"] for entry in self.browser.get_log("browser") if entry["source"] != "network"]

    def violations(self):
        """What axe-core finds serious or critical."""
        if not self.run("return window.axe !== undefined"):
            self.browser.execute_cdp_cmd("Runtime.evaluate", {"expression": AXE.read_text()})
        script = """axe.run({ resultTypes: ["violations"], preload: false }).then(({ violations }) => JSON.stringify(violations
            .filter(({ impact }) => ["serious", "critical"].includes(impact))
            .map(({ id, nodes }) => [id, nodes[0].html, nodes[0].failureSummary])))"""
        found = self.browser.execute_cdp_cmd("Runtime.evaluate", {"expression": script, "awaitPromise": True})
        return json.loads(found["result"]["value"])

    def check_looks(self, name):
        """Wide and light, and narrow and dark: nothing sticks out to the side, and axe-core is content."""
        for size, scheme in [(DESKTOP, "light"), (PHONE, "dark")]:
            self.show_as(size, scheme)
            if directory := os.environ.get("WIKIMILL_SCREENSHOTS"):
                self.browser.save_screenshot(Path(directory, f"{name}-{scheme}.png"))
            assert self.run("return document.documentElement.scrollWidth") <= self.width, name
            assert self.violations() == [], name
        self.show_as(DESKTOP, "light")
