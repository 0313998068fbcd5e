"""The main flows in Firefox. Playwright drives only its own build, so these use Selenium."""

import pytest
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.support.ui import Select, WebDriverWait

import tfsession
from tests.support.tools import tool
from tests.web import samples
from tests.web.browsing import INTRA, blob, graph


class Tab:
    def __init__(self, driver, downloads):
        self.driver, self.downloads = driver, downloads

    def find(self, selector):
        return self.until(lambda: self.driver.find_element(By.CSS_SELECTOR, selector))

    def control(self, name):
        return self.find(f'[name="{name}"]')

    def click(self, selector):
        element = self.find(selector)
        self.driver.execute_script("arguments[0].scrollIntoView({block: 'center'})", element)
        element.click()

    def until(self, condition):
        return WebDriverWait(self.driver, 60, 0.05).until(lambda _: condition())

    def text(self, selector):
        """An element's text, once the page has settled."""
        self.find("form:not([aria-busy])")
        return self.find(selector).text

    def download(self, selector="#download-binary"):
        self.click(selector)
        # Firefox first makes an empty file of that name.
        (file,) = self.until(self._finished)
        data = file.read_bytes()
        file.unlink()
        return data

    def _finished(self):
        files = list(self.downloads.iterdir())
        is_done = len(files) == 1 and files[0].suffix != ".part" and files[0].stat().st_size
        return files if is_done else None


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    downloads = tmp_path_factory.mktemp("downloads")
    options = webdriver.FirefoxOptions()
    options.binary_location = tool("firefox-esr", "firefox")
    options.add_argument("--headless")
    options.set_preference("browser.download.folderList", 2)
    options.set_preference("browser.download.dir", str(downloads))
    options.set_preference("browser.download.alwaysOpenPanel", False)
    with webdriver.Firefox(options, webdriver.FirefoxService(tool("geckodriver"))) as driver:
        driver.set_window_size(1280, 900)
        yield Tab(driver, downloads)


@pytest.fixture
def visit(firefox, server):
    def visit_(address):
        firefox.driver.get(server.url + address)
        return firefox

    return visit_


def test_goals_and_fields_give_the_code_and_the_file(visit):
    tab = visit("/")
    tab.click("#preset-gpu-growth")
    tab.control(INTRA).send_keys("12")
    config = tfsession.compose({INTRA: 12}, presets=["gpu-growth"])
    assert tab.download() == bytes(config)
    assert tab.download("#download") == tfsession.render(config, "c")


def test_copied_output_can_be_pasted_back(visit):
    tab = visit(f"/?{INTRA}=7")
    tab.click("#copy")
    tab.until(lambda: tab.text("#copy") == "Copied")
    tab = visit("/?to=hex")
    tab.find("#paste").send_keys(Keys.CONTROL, "v")
    assert "Read as" in tab.text("#reading")
    assert tab.text("#code") == "1007"


def test_rows_the_history_and_a_reload(visit):
    tab = visit("/?to=hex&device_count.A=1&device_count.B=2&device_count.C=3")
    remove = tab.find('[value="remove:device_count[0]"]')
    tab.driver.execute_script("arguments[0].scrollIntoView({block: 'center'})", remove)
    ActionChains(tab.driver).double_click(remove).perform()
    left = blob("device_count[B]=2", "device_count[C]=3")
    assert tab.text("#code") == left.hex()
    tab.click("#add-device_count")
    tab.control("device_count[3].key").send_keys("D")
    tab.driver.refresh()
    assert "The key has no value" in tab.text("#findings")
    tab.driver.back()
    tab.find("#code")
    assert tab.download() == left


def test_a_large_graph_is_downloaded_and_asked_for_after_a_reload(visit, tmp_path):
    tab, data = visit("/?message=RegisterGraphRequest"), graph("n", is_large=True)
    (tmp_path / "g.pb").write_bytes(data)
    tab.control("graph_def").send_keys(str(tmp_path / "g.pb"))
    tab.control("session_handle").send_keys("s")
    given = {"graph_def": data, "session_handle": "s"}
    assert tab.download() == bytes(tfsession.compose(given, message="RegisterGraphRequest"))
    tab.driver.refresh()
    assert "no longer has g.pb" in tab.text("#findings")


def test_a_model_and_a_trace_are_shown(visit, tmp_path):
    tab = visit("/?message=CallableOptions&preset=signature")
    for name, data in (("saved_model.pb", samples.MODEL), ("run.pb", samples.TRACE)):
        (tmp_path / name).write_bytes(data)
        tab.control("file").send_keys(str(tmp_path / name))
    Select(tab.control("signature")).select_by_value("other")
    assert 'fetch: "z:0"' in tab.text("#code")
    assert "slow" in tab.text("#at-trace")
    assert tab.find("#timeline rect").rect["width"] > 500
