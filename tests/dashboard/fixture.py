"""What every test of the dashboard starts from: a cluster, and a browser that is signed in."""

import unittest

from browser import WIDE, Browser, Chromium
from cluster import Cluster


def until(file):
    """A script's line that waits for the test to make the file."""
    return f"until [ -e {file} ]; do sleep 0.05; done"


def card(title):
    return f"[aria-label='{title}']"


class DashboardTest(unittest.TestCase):
    # run.py may put others in their place.
    browser_class: type[Browser] = Chromium
    cluster_class: type[Cluster] = Cluster

    @classmethod
    def setUpClass(cls):
        cls.browser = cls.browser_class()
        cls.addClassCleanup(cls.browser.close)

    def setUp(self):
        self.cluster = self.cluster_class()
        self.addCleanup(self.cluster.close)
        self.link = self.cluster.link()
        self.browser.look(WIDE)
        self.browser.sign_in(self.link)
        self.cluster.after_sign_in()

    def tearDown(self):
        self.browser.driver.get("about:blank")
        self.assertEqual(self.browser.errors(), [])

    def make(self, *files):
        for file in files:
            (self.cluster.folder / file).touch()
