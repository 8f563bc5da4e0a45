"""Finds a job, a task, a cause of failure or a machine, at any size and in any window."""

import json

from browser import MEDIUM, NARROW
from cluster import eventually
from fixture import DashboardTest, card, until
from selenium.webdriver import Keys

NAMES = "td a.name"


class Finding(DashboardTest):
    def submit_many(self, count):
        jobs = [{"name": f"sample-{n}", "command": ["true"]} for n in range(1, count + 1)]
        (self.cluster.folder / "many.json").write_text(json.dumps({"jobs": jobs}))
        self.cluster.jobclient("submit", "--workflow", "many.json")

    def test_two_exceptions_are_two_causes_that_lead_to_their_tasks(self):
        browser, cluster = self.browser, self.cluster
        cluster.start_tasktracker("n1", "--cpus=2")
        (cluster.folder / "fit.py").write_text("import sys\nopen(sys.argv[1])\nint(sys.argv[2])\n")
        (cluster.folder / "rows.csv").write_text(
            "path,size\na.txt,1\nfit.py,big\nfit.py,3\nb/c,4\nfit.py,small\nd,6\n")
        job = cluster.jobclient("submit", "--csv=rows.csv", "python3", "fit.py", "{path}", "{size}")
        cluster.wait(job)
        browser.go(f"/jobs/{job}")
        browser.see_all(".failures .badge", ["3 tasks", "2 tasks"])
        causes = [text.split(":")[0] for text in browser.texts(".failures pre")]
        self.assertEqual(causes, ["FileNotFoundError", "ValueError"])
        browser.follow("2 tasks")
        browser.see_all(f"#tasks {NAMES}", ["2", "5"])
        browser.follow("3 tasks")
        browser.see_all(f"#tasks {NAMES}", ["1", "4", "6"])

    def test_a_job_is_found_among_500_by_name_or_number(self):
        browser = self.browser
        self.submit_many(500)
        browser.go("/jobs")
        browser.search(" PLE-49 ")
        browser.see_all(NAMES, [f"sample-{n}" for n in [*range(499, 489, -1), 49]])
        browser.search("nothing")
        browser.see("No job matches")
        browser.search("77.1" + Keys.ENTER)
        browser.see("Task 77.1", "h1")

    def test_a_task_is_found_among_a_million_by_number_or_item(self):
        browser, cluster = self.browser, self.cluster
        job = cluster.submit("true", "--array=1-1000000")
        browser.go(f"/jobs/{job}")
        browser.search("654,987")
        browser.see_all(f"#tasks {NAMES}", ["654987"])
        browser.find("input[type=search]").send_keys(Keys.ENTER)
        browser.see(f"Task {job}.654987", "h1")

        (cluster.folder / "list").write_text("".join(f"in/{n}x.bam\n" for n in range(200_000)))
        browser.go(f"/jobs/{cluster.submit('echo {}', '--lines=list')}")
        browser.search("/187654X ")
        browser.see_all(f"#tasks {NAMES}", ["187655"])

    def test_a_tasktracker_shows_its_tasks_and_shares(self):
        browser, cluster = self.browser, self.cluster
        cluster.start_tasktracker("gpu 1/a", "--cpus=4", "--resource=gpu=0,1")
        cluster.start_tasktracker("n2")
        job = cluster.submit(until("end"), "--name=train", "--array=1-2", "--gpus=0.25")
        browser.go("/trackers")
        browser.search(" gpu ")
        browser.see_all(NAMES, ["gpu 1/a"])
        browser.follow("gpu 1/a")
        browser.see_all(f"{card('Running tasks')} {NAMES}", [f"{job}.1", f"{job}.2"])
        browser.see("gpu 0.5/2", card("Summary"))
        browser.follow(f"{job}.2")
        browser.see(f"Task {job}.2", "h1")
        browser.follow("Usage")
        browser.see_all(NAMES, [cluster.json("status", job)["user"]])

    def test_a_csv_job_shows_its_columns_and_each_command(self):
        browser, cluster = self.browser, self.cluster
        (cluster.folder / "rows.csv").write_text("sample,reads,note\nliver,my reads.fq,first\n")
        job = cluster.jobclient("submit", "--csv=rows.csv", "align", "{reads}", "-o{sample}")
        browser.go(f"/jobs/{job}")
        self.assertEqual(browser.texts("#tasks th")[:4], ["Task", "sample", "reads", "note"])
        self.assertEqual(browser.texts("#tasks td")[:4], ["1", "liver", "my reads.fq", "first"])
        browser.click(f"#tasks {NAMES}")
        browser.see("align 'my reads.fq' -oliver", ".facts code")

    def test_tasks_that_are_up_to_date_or_have_several_machines_say_so(self):
        browser, cluster = self.browser, self.cluster
        cluster.start_tasktracker("n1")
        cluster.start_tasktracker("n2")
        for _ in range(2):
            cluster.wait(job := cluster.submit("touch out", "--creates=out"))
        browser.go(f"/jobs/{job}")
        browser.see("1 of them up to date", card("Progress"))
        browser.see("up to date", "#tasks .badge")
        browser.go(f"/jobs/{cluster.submit('true', '--nodes=2')}")
        eventually(lambda: sorted(browser.texts("#tasks td.short a")) == ["n1", "n2"], "both nodes")

    def test_a_narrow_window_cuts_off_nothing(self):
        browser, cluster = self.browser, self.cluster
        names = [f"node-of-the-second-rack-in-the-cellar-{n}" for n in [17, 18]]
        for name in names:
            cluster.start_tasktracker(name, "--resource=gpu=0")
        error = "ValueError: " + "a long explanation, " * 8 + "and its end"
        job = cluster.submit(f"seq 9 >&2; echo '{error}' >&2; false", "--name", names[0])
        cluster.wait(job)
        # The cells that are hidden, or whose text does not lie whole in the window.
        unseen = """return [...document.querySelectorAll("td:not(:empty), .failures pre")]
            .filter((each) => !each.checkVisibility() || each.scrollWidth > each.clientWidth + 1 ||
              each.scrollHeight > each.clientHeight + 1 ||
              each.getBoundingClientRect().right > innerWidth).map((each) => each.textContent)"""
        wanted = {"/trackers": [*names, "gpu 0/1"], "/jobs": [names[0]],
                  f"/jobs/{job}": [error], f"/jobs/{job}/tasks/1": [error]}
        for width in [MEDIUM, NARROW]:
            browser.look(width)
            for address, texts in wanted.items():
                browser.go(address)
                for text in texts:
                    browser.see(text, "td")
                self.assertEqual(browser.script(unseen), [], (width, address))

    def test_back_and_paging_keep_the_scroll_position(self):
        browser = self.browser
        self.submit_many(150)
        browser.go("/jobs")
        browser.follow("Older")
        browser.see("sample-100", NAMES)
        position = browser.script("return scrollY")
        self.assertGreater(position, 500)
        browser.script("document.querySelector('tbody tr:last-child a').click()")
        browser.see("sample-51", "h1")
        self.assertEqual(browser.script("return scrollY"), 0)
        browser.driver.back()
        browser.see("sample-100", NAMES)
        self.assertEqual(browser.script("return scrollY"), position)

    def test_the_rpc_page_has_percentiles(self):
        browser = self.browser
        browser.go("/rpc")
        browser.find(card("Latency") + " .line.killed")
        browser.see("s", "td[data-label='99%']")
