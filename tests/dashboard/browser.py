"""Headless browsers, which can reach nothing but loopback."""

import base64
import os
import shutil
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

from cluster import eventually
from selenium import webdriver
from selenium.common.exceptions import NoSuchElementException, StaleElementReferenceException
from selenium.webdriver import ActionChains
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.firefox.service import Service as FirefoxService
from selenium.webdriver.remote.webelement import WebElement

FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-sync",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-dev-shm-usage",
    "--no-proxy-server",
    "--hide-scrollbars",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE *.localhost",
]
WIDE = 1280
MEDIUM = 900
NARROW = 390


class Browser(ABC):
    driver: Any

    def close(self) -> None:
        self.driver.quit()

    @abstractmethod
    def look(self, width: int) -> None: ...

    @abstractmethod
    def errors(self) -> list[str]:
        """Exceptions and breaches of the content security policy, but not calls that failed."""

    def script(self, source: str, *arguments: Any) -> Any:
        return self.driver.execute_script(source, *arguments)

    def sign_in(self, link: str) -> None:
        self.driver.get("about:blank")
        self.driver.get(link)
        self.find("#accept, .caller")
        if self.texts("#accept"):
            self.click("#accept")
        self.see("Live", "#top")

    def go(self, address: str) -> None:
        self.script("location.hash = arguments[0]", address)
        self.find(f"[data-path='{address.split('?')[0]}']")

    def texts(self, selector: str) -> list[str]:
        return self.script(
            "return [...document.querySelectorAll(arguments[0])].map((each) => each.innerText)",
            selector,
        )

    def see(self, text: str, selector: str = "main") -> None:
        try:
            eventually(lambda: any(text in each for each in self.texts(selector)), repr(text))
        except AssertionError as error:
            error.add_note(f"{selector} shows {self.texts(selector)}")
            raise

    def find(self, selector: str) -> WebElement:
        return eventually(lambda: self.driver.find_elements(By.CSS_SELECTOR, selector), selector)[0]

    def click(self, selector: str) -> None:
        self._click(lambda: self.driver.find_element(By.CSS_SELECTOR, selector), selector)

    def follow(self, text: str) -> None:
        # Firefox's own search for a link's text takes seconds on a page with a task map.
        link = "return [...document.links].find((each) => each.textContent.includes(arguments[0]))"
        self._click(lambda: eventually(lambda: self.script(link, text), f"a link {text}"), text)

    def press(self, label: str) -> None:
        self.click(f"body:not(.acting) button[aria-label='{label}']")

    def press_twice(self, label: str) -> None:
        """A double click that is slow enough for the page to change in between."""
        button = self.find(f"body:not(.acting) button[aria-label='{label}']")
        ActionChains(self.driver).click(button).pause(0.25).click().perform()
        self.find("body:not(.acting)")

    def search(self, text: str) -> None:
        box = self.find("input[type=search]")
        box.clear()
        box.send_keys(text)

    def see_all(self, selector: str, texts: list[str]) -> None:
        try:
            eventually(lambda: [each.strip() for each in self.texts(selector)] == texts, str(texts))
        except AssertionError as error:
            error.add_note(f"{selector} shows {self.texts(selector)}")
            raise

    def _click(self, find: Callable[[], WebElement], what: str) -> None:
        def attempt() -> bool:
            try:
                element = find()
                self.script("arguments[0].scrollIntoView({block: 'center'})", element)
                element.click()
                return True
            except (NoSuchElementException, StaleElementReferenceException):
                return False

        eventually(attempt, f"{what} to click")


class Chromium(Browser):
    def __init__(self) -> None:
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        options.accept_insecure_certs = True
        options.ignore_local_proxy_environment_variables()
        options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
        for flag in FLAGS + (["--no-sandbox"] if os.geteuid() == 0 else []):
            options.add_argument(flag)
        self.driver = webdriver.Chrome(options=options, service=Service("chromedriver"))
        self.look(WIDE)

    def look(self, width: int, scheme: str = "light", height: int = 900) -> None:
        self.driver.execute_cdp_cmd(
            "Emulation.setDeviceMetricsOverride",
            {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False},
        )
        self.driver.execute_cdp_cmd(
            "Emulation.setEmulatedMedia",
            {"features": [{"name": "prefers-color-scheme", "value": scheme}]},
        )

    def errors(self) -> list[str]:
        return [
            entry["message"]
            for entry in self.driver.get_log("browser")
            if entry["source"] != "network" or "/rpc/" not in entry["message"]
        ]

    def picture(self) -> bytes:
        """The whole page, as PNG."""
        width, height = self.script("return [innerWidth, document.documentElement.scrollHeight]")
        area = {"x": 0, "y": 0, "width": width, "height": height, "scale": 1}
        reply = self.driver.execute_cdp_cmd(
            "Page.captureScreenshot", {"captureBeyondViewport": True, "clip": area}
        )
        return base64.b64decode(reply["data"])


class Firefox(Browser):
    """For a network namespace of its own."""

    def __init__(self) -> None:
        options = webdriver.FirefoxOptions()
        options.binary_location = shutil.which("firefox-esr")
        options.ignore_local_proxy_environment_variables()
        options.add_argument("--headless")
        options.set_preference("network.proxy.type", 0)
        service = FirefoxService(
            "geckodriver", log_path=os.devnull, service_args=["--allow-system-access"]
        )
        self.driver = webdriver.Firefox(options=options, service=service)
        self.driver.set_window_size(WIDE + 100, 1000)

    def _in_the_browser_itself(self, source: str) -> Any:
        with self.driver.context(self.driver.CONTEXT_CHROME):
            return self.script(source)

    def look(self, width: int, scheme: str = "light") -> None:
        # A window cannot be as narrow as a phone, but the page's frame in it can.
        self._in_the_browser_itself(f"""
            gBrowser.selectedBrowser.style.maxWidth = "{width}px";
            Services.prefs.setIntPref("layout.css.prefers-color-scheme.content-override",
                                      {int(scheme == "light")});""")
        eventually(lambda: self.script("return innerWidth") == width, "the new width")

    def errors(self) -> list[str]:
        return self._in_the_browser_itself("""
            const errors = Services.console.getMessageArray().filter((each) =>
              each instanceof Ci.nsIScriptError && each.flags === 0 &&
              /^http/.test(each.sourceName));
            Services.console.reset();
            return errors.map(String);""")
