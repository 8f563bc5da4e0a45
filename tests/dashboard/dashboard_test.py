"""Uses the dashboard as a person would, in a browser, against the real programs."""


from browser import NARROW
from fixture import DashboardTest, card, until
from selenium.webdriver import ActionChains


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
