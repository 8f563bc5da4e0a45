"""Who gets in to the dashboard, and what another page or server can learn from it."""

import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from cluster import eventually
from fixture import DashboardTest
from squatter import squat


class BlankPage(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()

    def log_message(self, *_):
        pass


class Redirector(BlankPage):
    """Has taken the jobtracker's port, and tries to turn each call into another."""

    def do_POST(self):
        self.server.paths.append(self.path)
        self.send_response(307)
        self.send_header("Location", "/rpc/JobSubmissionProtocol/kill_job")
        self.end_headers()


class Access(DashboardTest):
    def test_the_token_leaves_the_address_and_signing_out_forgets_it(self):
        browser = self.browser
        self.assertNotIn("token", browser.driver.current_url)
        browser.click(".session button")
        browser.driver.refresh()
        browser.find("#token").send_keys("wrong\n")
        browser.see("not valid")
        browser.find("#token").clear()
        browser.find("#token").send_keys(self.link + "\n")
        browser.see("Cluster", "h1")

    def test_a_link_signs_in_only_once_the_person_agrees(self):
        browser, cluster = self.browser, self.cluster
        browser.click(".session button")
        link = cluster.jobclient(cluster.add_user("eve", "user"), "dashboard", "--os-user",
                                 str(os.geteuid()))
        browser.driver.get(link)
        browser.see("Sign in as eve?", "h1")
        self.assertEqual(browser.script("return document.cookie"), "")
        browser.click("#decline")
        browser.find("#token")
        self.assertEqual(browser.script("return document.cookie"), "")
        browser.driver.get(link)
        browser.click("#accept")
        browser.see("eve", ".caller")

    def test_a_token_for_another_os_user_is_explained(self):
        self.browser.driver.get(self.cluster.jobclient("dashboard", "--os-user", "61501"))
        self.browser.see(f"jobclient dashboard --os-user {os.geteuid()}", "#notices")
        self.browser.go("/jobs")
        self.browser.see("No jobs")

    def test_a_script_with_the_stored_token_can_submit_nothing(self):
        status = self.browser.script("""
            const headers = {Authorization: `Bearer ${document.cookie.split("=")[1]}`};
            const body = JSON.stringify({job: {spec: {program: {command: ["true"]}}}});
            const options = {method: "POST", headers, body, referrerPolicy: "no-referrer"};
            return fetch("/rpc/JobSubmissionProtocol/submit_job", options)
              .then(({status}) => status);""")
        self.assertEqual(status, 403)

    def test_the_page_follows_no_redirect_of_whoever_takes_the_port(self):
        self.cluster.stop_jobtracker()
        with ThreadingHTTPServer(("127.0.0.1", urlsplit(self.link).port), Redirector) as server:
            server.paths = []
            threading.Thread(target=server.serve_forever).start()
            try:
                eventually(lambda: len(server.paths) >= 2, "two calls")
            finally:
                server.shutdown()
        self.assertNotIn("/rpc/JobSubmissionProtocol/kill_job", server.paths)

    def test_signing_out_during_a_refresh_blames_no_token(self):
        self.browser.script("""
            const real = fetch;
            window.fetch = async (address, options) => {
              const response = await real(address, options);
              if (address.endsWith("get_cluster_status"))
                document.querySelector(".session button").click();
              return response;
            };""")
        self.browser.see("Sign in", "h1")
        self.browser.go("/jobs")
        self.assertEqual(self.browser.texts("[role=alert]"), [])

    def test_a_link_replaces_only_a_token_that_has_ended(self):
        browser, cluster = self.browser, self.cluster
        browser.sign_in(cluster.jobclient(ana := cluster.add_user("ana", "user"), "dashboard"))
        browser.see("That link is for ana", "#notices")
        browser.see("admin", ".caller")

        browser.click(".session button")
        browser.sign_in(cluster.jobclient(ana, "dashboard"))
        browser.see("ana", ".caller")
        browser.driver.get("about:blank")
        cluster.jobclient("admin", "remove-user", "ana")
        browser.sign_in(self.link)
        browser.see("admin", ".caller")

    def test_a_page_of_another_origin_can_do_nothing_even_with_the_token(self):
        browser, cluster = self.browser, self.cluster
        job = cluster.submit("true")
        base, token = browser.script("return origin"), self.link.split("#token=")[1]
        # Gives the status of each answer that the page may see.
        calls = """
            const [base, token, job] = arguments;
            const headers = {Authorization: `Bearer ${token}`};
            const kill = {method: "POST", headers, body: `{"job": ${job}}`};
            return Promise.all(["cors", "no-cors"].flatMap((mode) => [
              fetch(`${base}/metrics`, {headers, mode}),
              fetch(`${base}/rpc/JobSubmissionProtocol/kill_job`, {...kill, mode}),
            ]).map((call) => call.then(({status}) => status, () => null)));"""

        server = self.enterContext(ThreadingHTTPServer(("127.0.0.1", 0), BlankPage))
        threading.Thread(target=server.serve_forever).start()
        self.addCleanup(server.shutdown)
        browser.driver.get(f"http://127.0.0.1:{server.server_port}/")
        self.assertEqual(browser.script(calls, base, token, job), [None] * 4)
        self.assertEqual(browser.script("return document.cookie"), "")

        browser.script("""
            const frame = document.body.appendChild(document.createElement("iframe"));
            frame.src = arguments[0];
            return new Promise((resolve) => (frame.onload = () => resolve()));""", base)
        browser.driver.switch_to.frame(0)
        self.assertEqual(browser.texts("#top"), [])
        browser.driver.switch_to.default_content()
        self.assertEqual(cluster.json("status", job)["state"], "pending")

        browser.sign_in(self.link)
        self.assertIn("CORS", " ".join(browser.errors()))
        self.assertEqual(browser.script(calls, base, token, job)[:2], [200, 200])
        self.assertEqual(cluster.json("status", job)["state"], "killed")
        browser.errors()  # "no-cors" sends no token.

    def test_others_get_neither_buttons_nor_output(self):
        browser, cluster = self.browser, self.cluster
        cluster.start_tasktracker("n1")
        job = cluster.submit("echo $((1234 * 1001)) >&2; false", "--array=1-2")
        cluster.wait(job)
        browser.go(f"/jobs/{job}")
        browser.see("1235234")
        for name, role in {"vic": "viewer", "ana": "user"}.items():
            browser.click(".session button")
            browser.sign_in(cluster.jobclient(cluster.add_user(name, role), "dashboard"))
            for address in ["/trackers", f"/jobs/{job}", f"/jobs/{job}/tasks/1"]:
                browser.go(address)
                self.assertEqual(browser.texts("main button"), [])
                self.assertNotIn("1235234", browser.texts("main")[0])
            browser.see("The log is private")

        cluster.jobclient("admin", "remove-user", "ana")
        browser.see("Sign in", "h1")

    def test_the_page_rides_out_a_restart(self):
        browser, cluster = self.browser, self.cluster
        browser.go("/jobs")
        cluster.stop_jobtracker()
        browser.see("Reconnecting", "#top")
        cluster.start_jobtracker()
        cluster.submit("true", "--name=afterwards")
        browser.see("afterwards")
        eventually(lambda: not browser.texts(".stale"), "the page to be live")
        self.assertEqual(browser.texts("h1"), ["Jobs"])

    def test_a_bookmark_needs_no_new_sign_in_after_a_restart(self):
        browser = self.browser
        bookmarks = [browser.driver.current_url, self.link.split("#")[0]]
        browser.driver.get("about:blank")
        self.cluster.stop_jobtracker()
        self.cluster.start_jobtracker()
        for bookmark in bookmarks:
            browser.driver.get(bookmark)
            browser.see("admin", ".caller")


class TakenPort(DashboardTest):
    """A tab is reloaded while another user holds the port. What he leaves there has the token, and
    tries to kill a job once the jobtracker is back."""

    def setUp(self):
        super().setUp()
        self.job = self.cluster.submit("true")
        self.kill = f"""fetch("/rpc/JobSubmissionProtocol/kill_job", {{
            method: "POST", body: '{{"job": {self.job}}}',
            headers: {{Authorization: "Bearer {self.link.split("#token=")[1]}"}}}})"""

    def take_the_port(self, preparation=""):
        self.cluster.stop_jobtracker()
        script = self.kill + '.then(() => (document.querySelector("#top").innerText = "Live"))'
        with squat(urlsplit(self.link).port, script):
            self.browser.driver.refresh()
            self.browser.see("Squatter", "h1")
            self.browser.script(preparation)
        self.cluster.start_jobtracker()

    def assert_no_harm(self):
        self.assertEqual(self.cluster.json("status", self.job)["state"], "pending")
        self.browser.errors()  # Those of the squatter's page.

    def open_the_dashboard_again(self):
        address = self.browser.driver.current_url
        self.browser.driver.get("about:blank")
        self.browser.driver.get(address)
        self.browser.see("Live", "#top")

    def test_his_page_can_neither_call_nor_read_the_new_address(self):
        self.take_the_port()
        self.browser.script(f"return {self.kill}.then(() => null)")
        self.assert_no_harm()
        self.assertIsNone(self.browser.script(
            "return fetch('/').then(({url}) => url, () => null)"))
        self.browser.errors()

    def test_his_page_cannot_call_through_a_frame(self):
        self.take_the_port()
        self.browser.script(f"""
            const frames = ["/", "about:blank"].map((src) => new Promise((onload) =>
              document.body.append(Object.assign(document.createElement("iframe"), {{src, onload}}))
            ));
            return Promise.allSettled(frames.map(async (loaded, index) => {{
              await loaded;
              await window[index].{self.kill};
            }})).then(() => null);""")
        self.assert_no_harm()

    def test_his_page_cannot_call_through_a_popup(self):
        browser, devtools = self.browser, self.browser.driver.execute_cdp_cmd
        self.take_the_port()
        browser.script("window.popup = open('/')")
        popup = eventually(
            lambda: [target for target in devtools("Target.getTargets", {})["targetInfos"]
                     if target["title"] == "Cluster · Muster"], "the dashboard in the popup")[0]
        browser.script(f"return (async () => void await popup.{self.kill})().catch(() => null)")
        devtools("Target.closeTarget", {"targetId": popup["targetId"]})
        self.assert_no_harm()

    def test_his_service_worker_does_not_reach_the_real_page(self):
        self.take_the_port("""
            navigator.serviceWorker.register("/worker.js");
            return navigator.serviceWorker.ready.then(() => null);""")
        self.open_the_dashboard_again()
        self.assert_no_harm()

    def test_his_cached_script_does_not_reach_the_real_page(self):
        self.take_the_port("return fetch('/main.js').then((reply) => reply.text())")
        self.open_the_dashboard_again()
        self.assert_no_harm()
