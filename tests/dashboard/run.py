#!/usr/bin/python3
"""run.py SETUP MODULE[.CLASS[.TEST]]...: runs tests of the dashboard.

SETUP is chromium, firefox, proxy (HTTPS behind nginx) or takeover (the same, and a standby takes
over once the browser has signed in).
"""

import os
import shutil
import subprocess
import sys
import unittest

from browser import Chromium, Firefox
from cluster import Cluster
from fixture import DashboardTest
from proxied import ProxiedCluster, TakenOverCluster

SKIPPED = 77
SETUPS = {
    "chromium": (Chromium, Cluster, ["chromium", "chromedriver"]),
    "firefox": (Firefox, Cluster, ["firefox-esr", "geckodriver"]),
    "proxy": (Chromium, ProxiedCluster, ["chromium", "chromedriver", "nginx"]),
    "takeover": (Chromium, TakenOverCluster, ["chromium", "chromedriver", "nginx"]),
}


def leave_the_network():
    """Firefox calls its makers whatever it is told, so it gets a network with only loopback."""
    if "MUSTER_OWN_NETWORK" in os.environ:
        subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    elif subprocess.run(["unshare", "--net", "true"], check=False).returncode == 0:
        os.environ["MUSTER_OWN_NETWORK"] = "1"
        os.execvp("unshare", ["unshare", "--net", sys.executable, *sys.argv])
    else:
        print("Firefox is run only in a network namespace, which needs root.")
        sys.exit(SKIPPED)


if __name__ == "__main__":
    if len(sys.argv) < 3 or sys.argv[1] not in SETUPS:
        sys.exit(__doc__)
    DashboardTest.browser_class, DashboardTest.cluster_class, programs = SETUPS[sys.argv[1]]
    if not all(map(shutil.which, programs)):
        print("These tests need on the PATH:", *programs)
        sys.exit(SKIPPED)
    if sys.argv[1] == "firefox":
        leave_the_network()
    unittest.main(module=None, argv=["run.py", *sys.argv[2:]], verbosity=2)
