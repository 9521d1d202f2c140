"""Real browsers, and the few things that a person does in one."""

import json
import os
import re
from contextlib import contextmanager

from playwright.sync_api import sync_playwright
from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException, TimeoutException
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

from tests.outside import node_module, program
from tests.services.loopback import tool

PATIENCE = 60
_CONTROLS = "self::button or self::a or self::summary"


def axe_faults(page):
    """What axe finds serious or critical on a page of Playwright's."""
    page.evaluate(node_module("axe-core/axe.min.js").read_text())
    found = page.evaluate("axe.run(document, {resultTypes: ['violations']})")["violations"]
    return [
        (each["id"], node["html"])
        for each in found
        if each["impact"] in ("serious", "critical")
        for node in each["nodes"]
    ]


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"))


class Tab:
    """One person's browser. Controls are found by the words that she sees."""

    def __init__(self, downloads):
        self.downloads = downloads
        downloads.mkdir(parents=True, exist_ok=True)

    def press(self, words):
        self._click(self._control(words))

    def fill(self, label, text):
        self._type(self._field(label), text)

    def choose(self, label, *files):
        self._upload(f"//label[normalize-space()={json.dumps(label)}]/input", *files)

    def _control(self, words):
        named = f"starts-with(normalize-space(), {_quoted(words)}) or @aria-label={_quoted(words)}"
        return f"(//*[{_CONTROLS}][{named}][not(@aria-disabled='true')])[1]"

    def _field(self, label):
        return f"//*[@id=//label[starts-with(normalize-space(), {_quoted(label)})]/@for]"


def _quoted(text):
    return json.dumps(text, ensure_ascii=False)


class ChromiumTab(Tab):
    def __init__(self, browser, downloads, **options):
        super().__init__(downloads)
        self.context = browser.new_context(**options)
        self.context.set_default_timeout(PATIENCE * 1000)
        self.page, self.errors = self.context.new_page(), []
        self.page.on("pageerror", lambda error: self.errors.append(error))
        self.page.on(
            "console", lambda line: "Content Security" in line.text and self.errors.append(line.text)
        )

    def close(self):
        self.context.close()
        assert not self.errors

    def visit(self, url):
        self.page.goto("about:blank")
        self.page.goto(url)

    def text(self):
        return " ".join(self.page.inner_text("body").split())

    def sees(self, words):
        try:
            self.page.locator("body", has_text=re.compile(re.escape(words))).wait_for()
        except Exception:
            raise AssertionError(f"no {words!r} in: {self.text()}") from None

    def save(self, words):
        with self.page.expect_download() as download:
            self.press(words)
        download.value.save_as(path := self.downloads / download.value.suggested_filename)
        return path

    def value(self, label):
        return self.page.input_value(self._field(label))

    def _click(self, path):
        try:
            self.page.click(f"xpath={path}")
        except Exception as error:
            raise AssertionError(f"{error}\nin: {self.text()}") from None

    def _type(self, path, text):
        self.page.fill(path, text)

    def _upload(self, path, file):
        self.page.set_input_files(path, file)


class FirefoxTab(Tab):
    """Playwright drives only its own build of Firefox, so the real one is driven through geckodriver."""

    def __init__(self, downloads):
        super().__init__(downloads)
        options = webdriver.FirefoxOptions()
        options.binary_location = program("firefox-esr")
        options.add_argument("-headless")
        preferences = {
            "browser.download.folderList": 2,
            "browser.download.dir": str(downloads),
            "browser.download.alwaysOpenPanel": False,
            # All but loopback goes to a proxy that is not there.
            "network.proxy.type": 1,
            "network.proxy.failover_direct": False,
            "network.proxy.allow_bypass": False,
        }
        for scheme in ("http", "ssl"):
            preferences |= {f"network.proxy.{scheme}": "127.0.0.1", f"network.proxy.{scheme}_port": 1}
        for name, value in preferences.items():
            options.set_preference(name, value)
        service = webdriver.FirefoxService(str(tool("geckodriver/bin/geckodriver")), log_output=os.devnull)
        self.driver = webdriver.Firefox(options, service)

    def close(self):
        self.driver.quit()

    def visit(self, url):
        self.driver.get("about:blank")
        self.driver.get(url)

    def text(self):
        return " ".join(self.driver.find_element(By.TAG_NAME, "body").text.split())

    def sees(self, words):
        self._until(words, lambda: words.lower() in self.text().lower())

    def save(self, words):
        def arrived():
            new = set(self.downloads.iterdir()) - before
            return len(new) == 1 and (path := new.pop()).suffix != ".part" and path.stat().st_size and path

        before = set(self.downloads.iterdir())
        self.press(words)
        return self._until("a download", arrived)

    def _until(self, what, condition):
        try:
            wait = WebDriverWait(self.driver, PATIENCE, 0.05, [StaleElementReferenceException])
            return wait.until(lambda _: condition())
        except TimeoutException:
            raise AssertionError(f"no {what!r} in: {self.text()}") from None

    def _find(self, path):
        element = self._until(path, lambda: self.driver.find_element(By.XPATH, path))
        self.driver.execute_script("arguments[0].scrollIntoView({block: 'center'})", element)
        return element

    def _click(self, path):
        self._find(path).click()

    def _type(self, path, text):
        self.driver.execute_script("arguments[0].select()", element := self._find(path))
        element.send_keys(text)

    def _upload(self, path, file):
        self._find(path).send_keys(str(file))
