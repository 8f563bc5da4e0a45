"""Uses the dashboard as a person would, in a browser, against the real programs."""

import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from browser import NARROW
from cluster import eventually
from fixture import DashboardTest, card, until
from selenium.webdriver import ActionChains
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


class Jobs(DashboardTest):
    def test_submit_watch_open_a_failed_log_and_kill(self):
        browser, cluster = self.browser, self.cluster
        browser.see("No tasktrackers")
        browser.see("No jobs yet")
        job = cluster.submit(
            until("go{}") + '; [ {} != 2 ] || { echo "no such sample" >&2; exit 3; }',
            "--name=align", "--array=1-4")
        browser.follow("align")
        browser.see("No tasktracker has joined", ".callout")

        cluster.start_tasktracker("n1", "--cpus=4")
        browser.see("4 running", card("Task map"))
        self.make("go1")
        browser.see("25%", card("Progress"))
        self.make("go2")
        browser.see("2 of 4 tasks ended", card("Progress"))
        browser.see("2 tasks", card("Durations"))
        browser.see("n1", card("Timeline"))

        browser.click(".task-map .failed")
        browser.see(f"Task {job}.2", "h1")
        browser.see("exit code 3", card("Attempts"))
        browser.see("no such sample", ".log")

        browser.follow("align")
        browser.press(f"Kill job {job}")
        browser.click("dialog button[value='']")
        self.assertEqual(cluster.json("status", job)["tasks"]["running"], 2)
        browser.press(f"Kill job {job}")
        browser.click("dialog button[value=kill]")
        browser.see("2 killed", card("Task map"))
        self.assertEqual(cluster.json("status", job)["state"], "killed")

    def test_failures_are_grouped_and_can_be_retried(self):
        browser, cluster = self.browser, self.cluster
        cluster.start_tasktracker("n1", "--cpus=2")
        job = cluster.submit(
            '[ ! -e mended ] || exit 0; [ {} != 4 ] || kill -TERM $$; echo "bad {}" >&2; exit 1',
            "--array=1-4")
        cluster.wait(job)
        browser.go(f"/jobs/{job}")
        self.assertEqual(
            [" ".join(text.split()) for text in browser.texts(".failures li")],
            ["3 tasks exit code 1 bad 1 Task 1", "1 task SIGTERM Task 4"])

        self.make("mended")
        browser.press(f"Retry job {job}")
        browser.see("4 succeeded", card("Task map"))
        browser.go(f"/jobs/{job}/tasks/1")
        browser.follow("Attempt 1")
        browser.see("bad 1", ".log")

    def test_hold_release_drain_and_undrain(self):
        browser, cluster = self.browser, self.cluster
        job = cluster.submit("true")
        browser.go(f"/jobs/{job}")
        browser.press(f"Hold job {job}")
        browser.see("It is held", ".callout")

        cluster.start_tasktracker("n1")
        browser.follow("Tasktrackers")
        browser.press("Drain n1")
        browser.see("draining", "td")
        self.assertEqual(cluster.json("trackers")[0]["state"], "draining")

        browser.go(f"/jobs/{job}")
        browser.press(f"Release job {job}")
        browser.see("takes work now", ".callout")
        browser.follow("Tasktrackers")
        browser.press("Undrain n1")
        browser.follow("Jobs")
        browser.see("succeeded", "td")

    def test_pipeline_puts_each_job_right_of_those_it_waits_for(self):
        browser, cluster = self.browser, self.cluster
        first = cluster.submit("true", "--name=first")
        second = cluster.submit("true", "--name=second", f"--after={first}")
        cluster.submit("true", "--name=third", f"--after={first}", f"--after-any={second}")
        cluster.submit("true", "--name=apart")
        browser.go(f"/jobs/{second}")
        self.assertEqual(browser.texts(".pipeline b"), ["first", "second", "third"])
        self.assertEqual(len(browser.texts(".pipeline > div > svg path")), 3)
        lefts = [browser.find(f".pipeline a[href$='/{job}']").rect["x"] for job in [1, 2, 3]]
        self.assertTrue(lefts[0] < lefts[1] < lefts[2], lefts)
        browser.click(".pipeline a[href$='/3']")
        browser.see("third", "h1")

    def test_a_bar_of_the_timeline_leads_to_its_attempt(self):
        browser, cluster = self.browser, self.cluster
        cluster.start_tasktracker("n1", "--cpus=1")
        job = cluster.submit("echo begun; " + until("never"), "--array=7-8", "--max-running=1")
        browser.go(f"/jobs/{job}/tasks/7")
        browser.see("begun", ".log")
        browser.go(f"/jobs/{job}")
        browser.find(".track .running[d]")
        ActionChains(browser.driver).move_to_element(browser.find(".track")).perform()
        browser.see("Task 7, attempt 1", "#tooltip")
        browser.click(".track")
        browser.see(f"Task {job}.7", "h1")

    def test_durations_that_lie_close_get_labels_that_differ(self):
        self.cluster.start_tasktracker("n1", "--cpus=8")
        job = self.cluster.submit("sleep 1.00{}", "--array=1-8")
        self.cluster.wait(job)
        self.browser.go(f"/jobs/{job}")
        self.browser.see("8 tasks", card("Durations"))
        labels = self.browser.texts(card("Durations") + " .bottom-axis span")
        self.assertGreater(len(labels), 1)
        self.assertEqual(len(set(labels)), len(labels), labels)

    def test_a_million_tasks_make_a_small_page(self):
        browser, cluster = self.browser, self.cluster
        job = cluster.submit("true", "--array=1-1000000")
        cluster.jobclient("kill", f"{job}.765432")
        browser.go(f"/jobs/{job}")
        browser.see("1,000 tasks to a square")
        self.assertLess(browser.script("return document.querySelectorAll('*').length"), 2000)
        browser.click(".task-map [data-tip*='1 killed']")
        browser.see("765001", "#tasks td")
        browser.follow("killed")
        browser.follow("765432")
        browser.see("killed", ".heading")


class Logs(DashboardTest):
    def test_a_log_grows_while_its_task_runs(self):
        browser, cluster = self.browser, self.cluster
        cluster.start_tasktracker("n1")
        # The pause falls inside the two bytes of an "é".
        job = cluster.submit(
            rf"printf 'one\ncaf\303'; {until('go')}; printf '\251\n'; {until('end')}")
        browser.go(f"/jobs/{job}/tasks/1")
        browser.see("one", ".log")
        self.make("go")
        browser.see("one\ncafé\n", ".log")
        browser.press(f"Kill task {job}.1")
        browser.click("dialog button[value=kill]")
        browser.see("killed", ".heading")

    def test_a_log_that_goes_to_a_path_is_followed_until_its_file_is_gone(self):
        browser, cluster = self.browser, self.cluster
        cluster.start_tasktracker("n1")
        first = cluster.submit("true")
        job = cluster.submit(
            f"seq 100000; {until('go')}; echo last", "--stdout=train.log", f"--after={first}")
        browser.go(f"/jobs/{job}")
        browser.see("train.log", card("Progress"))
        browser.see(f"job {first}", card("Progress"))
        browser.go(f"/jobs/{job}/tasks/1")
        browser.see("\n100000\n", ".log")
        self.make("go")
        browser.see("\n100000\nlast\n", ".log")
        cluster.wait(job)
        (cluster.folder / "train.log").unlink()
        browser.follow("Start")
        browser.see("train.log: the file has been moved or removed", ".empty")

    def test_a_long_log_opens_at_its_end_and_has_pages(self):
        browser, cluster = self.browser, self.cluster
        cluster.start_tasktracker("n1")
        job = cluster.submit(f"seq 1000000; {until('end')}")
        browser.go(f"/jobs/{job}/tasks/1")
        browser.see("\n1000000\n", ".log")
        self.assertLess(len(browser.texts(".log")[0]), 300_000)
        browser.follow("Start")
        browser.see("Bytes 0 to", "footer")
        first = browser.texts(".log")[0]
        browser.follow("Later")
        browser.see("Bytes 131,072 to", "footer")
        both = first + browser.texts(".log")[0]
        self.assertEqual(both, "".join(f"{n}\n" for n in range(1, 50_000))[:2 * 131_072])


class Pages(DashboardTest):
    def test_markup_quotes_newlines_and_escapes_stay_text(self):
        browser, cluster = self.browser, self.cluster
        markup = "<script>window.ran=1</script><img src=x onerror='window.ran=1'>\"&amp;"
        typed, shown = f"{markup}\x1b[31m\nend", f"{markup}␛[31m"
        cluster.start_tasktracker(markup)  # Names with control characters are refused.
        job = cluster.jobclient(
            "submit", "--name", markup, "--", "sh", "-c", 'printf %s "$MUSTER_ITEM" >&2; exit 1',
            ":::", typed, "plain")
        cluster.submit("true", f"--after={job}")
        cluster.wait(job)
        places = {
            "/": {"td a": markup},
            "/jobs": {"td a": markup},
            "/trackers": {"td a": markup},
            f"/jobs/{job}": {"h1": markup, ".timeline a": markup, ".pipeline b": markup,
                             ".failures pre": markup, "#tasks td": shown},
            f"/jobs/{job}/tasks/1": {".trail a": markup, ".callout": "onerror", "td a": markup,
                                     ".facts code": shown, ".log": markup + "\nend"},
        }
        for address, expected in places.items():
            browser.go(address)
            for selector, text in expected.items():
                browser.see(text, selector)
            self.assertEqual(browser.texts("main script, main img"), [])
            self.assertIsNone(browser.script("return window.ran"))

    def test_every_page_fits_a_phone_and_loads_nothing_from_elsewhere(self):
        browser, cluster = self.browser, self.cluster
        cluster.start_tasktracker("n" * 60)
        job = cluster.submit(f"echo {'x' * 300} >&2; false", "--name", "w" * 100, "--array=1-3")
        cluster.wait(job)
        browser.look(NARROW, "dark")
        for address in ["/", "/jobs", f"/jobs/{job}", f"/jobs/{job}/tasks/1", "/trackers",
                        f"/trackers/{'n' * 60}", "/usage", "/rpc"]:
            browser.go(address)
            width = browser.script("return document.documentElement.scrollWidth")
            self.assertLessEqual(width, NARROW, address)
        browser.see("get_job_overview", card("Methods"))
        origins = browser.script(
            "return performance.getEntriesByType('resource').map(({name}) => new URL(name).origin)")
        self.assertEqual(set(origins), {browser.script("return origin")})

    def test_the_cluster_page_follows_the_load(self):
        browser, cluster = self.browser, self.cluster
        cluster.start_tasktracker("n1", "--cpus=4")
        cluster.submit(until("end"), "--array=1-5", "--max-running=3")
        browser.see("75%", ".figures")
        browser.find(card("CPUs") + " .line.running")
        self.make("end")
        browser.see("Attempts succeeded\n5", ".figures")
        browser.find(card("Attempts a second") + " .line.succeeded")

    def test_the_first_rate_of_calls_draws_a_line(self):
        self.browser.go("/rpc")
        line = self.browser.find(card("Calls a second") + " .line.running")
        self.assertGreater(self.browser.script("return arguments[0].getTotalLength()", line), 0)

    def test_a_wrong_address_is_explained(self):
        self.browser.go("/jobs/99")
        self.browser.see("job 99")
        self.browser.go("/nowhere")
        self.browser.see("No such page")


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
