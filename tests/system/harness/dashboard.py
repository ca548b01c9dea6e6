"""`steadmd view` as a client sees it: over plain HTTP, and in headless Chromium."""

import base64
import http.client
import json
import re
import shutil
import struct
import subprocess
import urllib.parse
from pathlib import Path

import numpy as np
import pytest

from .program import PATIENCE_SECONDS, wait_until

DOT = np.dtype([("position", "<f4", 3),
                *((name, "<f4") for name in ("diameter", "species", "speed", "energy", "task"))])
ENDLESS = 10**9


class Server:
    """One `steadmd view`, for a `with` block."""

    def __init__(self, steadmd, folder, *options):
        self.process = subprocess.Popen([steadmd.program, "view", folder, *map(str, options)], env=steadmd.env,
                                        stdout=subprocess.PIPE, text=True)
        self.address = self.process.stdout.readline().strip()
        found = re.fullmatch(r"http://127\.0\.0\.1:(\d+)/\?token=([0-9a-f]{32})", self.address)
        assert found, f"steadmd view printed {self.address!r}"
        self.port, self.token = int(found[1]), found[2]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    def stop(self):
        self.process.terminate()
        assert self.process.wait() == 0, "the server had crashed"

    def request(self, target, method="GET", body=None, **headers):
        """Sends the target as it is. The response's body is in `data`."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE_SECONDS)
        connection.request(method, target, body, headers)
        response = connection.getresponse()
        response.data = response.read()
        connection.close()
        return response

    def get(self, name, **query):
        """A resource's bytes, or None if the run has no such thing."""
        response = self.request(f"/{name}?{urllib.parse.urlencode(query | {'token': self.token})}")
        assert response.status == 200, response.data
        return None if response.getheader("Steadmd-Absent") else response.data

    def picture(self, name="atoms", **query):
        """Its facts, and its atoms."""
        data = self.get(name, **query)
        (length,) = struct.unpack_from("<i", data)
        return json.loads(data[4:4 + length]), np.frombuffer(data, DOT, offset=4 + length)

    def command(self, headers=None, **command):
        return self.request(f"/command?token={self.token}", "POST", json.dumps(command), **headers or {})

    def peak_bytes(self):
        return 1024 * int(re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{self.process.pid}/status").read_text())[1])


class Browser:
    """Headless Chromium, which can resolve no name, so that not even its own requests leave the machine."""

    def __init__(self, *flags):
        webdriver = pytest.importorskip("selenium.webdriver", reason="needs Selenium (Debian: python3-selenium)")
        if shutil.which("chromedriver") is None:
            pytest.skip("needs Chromium (Debian: chromium and chromium-driver)")
        options = webdriver.ChromeOptions()
        for flag in ("--headless=new", "--no-sandbox", "--disable-dev-shm-usage", "--enable-unsafe-swiftshader",
                     "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
                     "--window-size=1100,900", *flags):
            options.add_argument(flag)
        options.ignore_local_proxy_environment_variables()
        options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
        service = webdriver.chrome.service.Service(shutil.which("chromedriver"))
        self.driver = webdriver.Chrome(service=service, options=options)
        self.driver.set_script_timeout(PATIENCE_SECONDS)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.driver.quit()

    def open(self, address):
        """Forgets the logs so far, and returns once atoms are drawn."""
        self.driver.get("about:blank")
        self.errors(), self.requests()
        self.driver.get(address)
        self.wait("$('caption').textContent")

    def run(self, expression, *arguments):
        return self.driver.execute_script(f"const $ = id => document.getElementById(id); return {expression}",
                                          *arguments)

    def wait(self, expression):
        """Polls within the page, which is far cheaper than from here."""
        self.run(f"""new Promise(done => {{
            const look = () => ({expression}) ? done() : setTimeout(look, 30);
            look();
        }})""")

    def text(self, id_):
        return self.run("$(arguments[0]).textContent", id_)

    def wait_for_text(self, id_, text):
        self.wait(f"$('{id_}').textContent.includes({json.dumps(text)})")

    def click(self, id_):
        element = self.driver.find_element("id", id_)
        wait_until(element.is_enabled, f"#{id_} to be enabled")
        element.click()

    def choose(self, selector, value):
        """Sets a list or a slider."""
        assert self.run("""(([control, value]) => {
            control.value = value;
            for (const kind of ['input', 'change']) control.dispatchEvent(new Event(kind, {bubbles: true}));
            return control.value === value;
        })([document.querySelector(arguments[0]), arguments[1]])""", selector, str(value)), f"{selector} has no {value}"

    def pixels(self):
        """The picture of the atoms, once it is up to date: rows of red, green, blue and opacity."""
        width, text = self.run("""new Promise(done => requestAnimationFrame(() => requestAnimationFrame(() => {
            const {width, height} = $('atoms'), copy = new OffscreenCanvas(width, height).getContext('2d');
            copy.drawImage($('atoms'), 0, 0);
            const reader = new FileReader();
            reader.onload = () => done([width, reader.result.split(',')[1]]);
            reader.readAsDataURL(new Blob([copy.getImageData(0, 0, width, height).data]));
        })))""")
        return np.frombuffer(base64.b64decode(text), np.uint8).reshape(-1, width, 4).astype(int)

    def plotted(self, id_):
        """For each plot within an element, the (x, y) of each series by its label."""
        plots = self.run("""[...$(arguments[0]).querySelectorAll('canvas')].map(Chart.getChart).filter(Boolean).map(
            chart => chart.data.datasets.map(set => [set.label, set.data.map(({x, y}) => [x, y])]))""", id_)
        return [{label: np.array(points) for label, points in plot} for plot in plots]

    def errors(self):
        return [entry["message"] for entry in self.driver.get_log("browser") if entry["level"] == "SEVERE"]

    def requests(self):
        """The addresses that the page has asked for, but for those that hold their own data."""
        messages = [json.loads(entry["message"])["message"] for entry in self.driver.get_log("performance")]
        asked = [one["params"]["request"]["url"] for one in messages if one["method"] == "Network.requestWillBeSent"]
        return [address for address in asked if not address.startswith("data:")]
