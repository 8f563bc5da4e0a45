"""What the page says is true, and a button does its one thing."""

import os
import resource
import signal

from cluster import eventually
from fixture import DashboardTest, card, until

# Makes the page believe that the job started an hour earlier, as after a long hold, and that its
# first task took ten seconds.
AN_HOUR_HELD = """
    const real = fetch;
    window.fetch = async (address, options) => {
      const response = await real(address, options);
      const reply = await response.json();
      if (address.endsWith("get_job_status") && reply.started)
        reply.started = new Date(Date.parse(reply.started) - 3600e3).toISOString();
      if (address.endsWith("get_job_overview") && reply.durations.mean) {
        reply.durations.mean = 10;
        for (const row of reply.timeline) for (const each of row.attempts) each.elapsed = 7;
      }
      return new Response(JSON.stringify(reply), response);
    };"""


class Trust(DashboardTest):
    def test_the_time_left_does_not_count_a_hold(self):
        browser, cluster = self.browser, self.cluster
        cluster.start_tasktracker("n1", "--cpus=1")
        job = cluster.submit(until("go{}"), "--array=1-7")
        browser.script(AN_HOUR_HELD)
        browser.go(f"/jobs/{job}")
        browser.see("1 running", card("Task map"))
        browser.press(f"Hold job {job}")
        browser.see("held", ".heading")
        self.make("go1")
        browser.see("1 of 7", card("Progress"))
        self.assertNotIn("left", browser.texts(".tally")[0])
        browser.press(f"Release job {job}")
        browser.see("about 53 s left", card("Progress"))

    def test_a_double_click_is_one_action(self):
        browser, cluster = self.browser, self.cluster
        cluster.start_tasktracker("n1")
        cluster.start_tasktracker("n2")
        browser.go("/trackers?state=active")
        browser.press_twice("Drain n1")
        self.assertEqual(
            [each["state"] for each in cluster.json("trackers")], ["draining", "active"]
        )

        job = cluster.submit(f"[ -e again ] || exit 1; {until('end')}")
        cluster.wait(job)
        self.make("again")
        browser.go(f"/jobs/{job}")
        browser.press_twice(f"Retry job {job}")
        browser.see(f"1 task of job {job} will run again", "#notices")
        browser.press_twice(f"Hold job {job}")
        self.assertTrue(cluster.json("status", job)["options"]["hold"])

    def test_a_kill_that_comes_too_late_says_so(self):
        browser, cluster = self.browser, self.cluster
        cluster.start_tasktracker("n1")
        job = cluster.submit(until("end"))
        browser.go(f"/jobs/{job}")
        browser.press(f"Kill job {job}")
        self.make("end")
        cluster.wait(job)
        browser.click("dialog button[value=kill]")
        browser.see("had already ended as succeeded, so nothing was killed", "#notices")

    def test_a_killed_job_does_not_lead_with_100_percent(self):
        browser, cluster = self.browser, self.cluster
        first = cluster.submit("true", "--array=1-4")
        cluster.submit("true", "--name=later", "--hold", f"--after-any={first}")
        cluster.jobclient("kill", first)
        browser.go(f"/jobs/{first}")
        browser.see_all(".tally b", ["0%"])
        browser.see("0 of 4 tasks succeeded", ".tally")
        browser.find(".pipeline .icon.held")

    def test_a_killed_tasktracker_is_out_of_touch_at_once_and_then_lost(self):
        browser, cluster = self.browser, self.cluster
        cluster.start_tasktracker("n1")
        browser.go("/trackers")
        cluster.trackers.pop("n1").kill()
        browser.see("out of touch", "td")
        browser.see("last heard at", "td")
        browser.follow("n1")
        browser.see("Lost at", ".callout")
        browser.see("last heard at", ".callout")

    def test_a_suspended_tasktracker_has_its_reason_and_undrain(self):
        browser, cluster = self.browser, self.cluster
        cluster.start_tasktracker("n1")
        # With no descriptor left, it can start no task.
        pid = cluster.trackers["n1"].pid
        resource.prlimit(
            pid, resource.RLIMIT_NOFILE, (0, resource.prlimit(pid, resource.RLIMIT_NOFILE)[1])
        )
        cluster.submit("true", "--array=1-100", "--retries=100")
        browser.go("/trackers")
        browser.see("suspended", ".badge")
        browser.see("Too many open files", "td[data-label=Problem]")
        browser.press("Undrain n1")
        browser.see("n1 may take tasks again", "#notices")

    def test_a_replaced_key_is_the_reason_that_is_given(self):
        browser, cluster = self.browser, self.cluster
        browser.click(".session button")
        browser.sign_in(cluster.link(cluster.add_user("ana", "user")))
        cluster.jobclient("admin", "replace-key", "ana")
        browser.see("an admin has replaced the key of 'ana'", "[role=alert]")

    def test_a_stopped_jobtracker_shows_long_before_a_call_times_out(self):
        browser, cluster = self.browser, self.cluster
        os.kill(cluster.jobtracker.pid, signal.SIGSTOP)
        browser.see("Waiting for an answer", "#top")
        browser.find("main.stale")
        os.kill(cluster.jobtracker.pid, signal.SIGCONT)
        browser.see("Live", "#top")

    def test_a_red_notice_goes_with_its_page(self):
        browser, cluster = self.browser, self.cluster
        job = cluster.submit("true")
        browser.go(f"/jobs/{job}")
        browser.press(f"Kill job {job}")
        cluster.jobclient("kill", job)
        cluster.jobclient("forget", job)
        browser.click("dialog button[value=kill]")
        browser.find(".notice.error")
        browser.go("/jobs")
        self.assertEqual(browser.texts(".notice"), [])

    def test_memory_in_use_has_a_figure(self):
        self.cluster.start_tasktracker("n1", "--memory=8G")
        self.cluster.submit(until("end"), "--memory=2G")
        self.browser.see("2 GiB of 8 GiB", ".figures")


class Terminal(DashboardTest):
    def open_log(self, script):
        self.cluster.start_tasktracker("n1")
        self.browser.go(f"/jobs/{self.cluster.submit(script)}/tasks/1")

    def test_colours_are_drawn_and_a_progress_bar_is_one_line(self):
        browser = self.browser
        self.open_log(
            r"printf '\033]0;title\007\033[1;31mred\033[0m plain\r\n';"
            r"for n in $(seq 100); do printf '\r%d%% ....\033[K' $n; done; "
            r"printf '\r\033[2Kdone\n';"
            r"printf 'a 1\nb 1\n\033[2Aa 2\n\033[38;5;196mb\033[m 2x\b \n'"
        )
        browser.see_all(".log", ["red plain\ndone\na 2\nb 2"])
        colours = browser.script("""return [...document.querySelectorAll(".log [style*=color]")]
            .map((each) => [each.textContent, getComputedStyle(each).color])""")
        self.assertEqual(colours, [["red", "rgb(247, 97, 109)"], ["b", "rgb(255, 0, 0)"]])

    def test_moving_the_cursor_cannot_blow_a_log_up(self):
        self.open_log(r"""python3 -c 'print("\n" * 500 + "x" * 10000 + "\33[Ax" * 500 + "end")'""")
        self.browser.see("end", ".log")
        self.assertLess(len(self.browser.texts(".log")[0]), 150_000)

    def test_a_log_stays_put_while_it_is_read_further_up(self):
        browser = self.browser
        self.open_log(f"seq 20000; {until('go')}; seq 20001 90000; {until('end')}")
        browser.see("\n20000\n", ".log")
        log = "const log = document.querySelector('.log');"
        place = log + "return [log.scrollTop, log.textContent.slice(0, 20)]"
        browser.script(log + "log.scrollTop = 3000")
        before = browser.script(place)
        self.make("go")
        browser.see("\n60000\n", ".log")
        self.assertEqual(browser.script(place), before)
        browser.script(log + "log.scrollTop = log.scrollHeight")
        browser.see("\n90000\n", ".log")
        at_end = log + "return log.scrollTop + log.clientHeight + 5 > log.scrollHeight"
        eventually(lambda: browser.script(at_end), "the end of the log")

    def test_output_on_stderr_alone_is_shown(self):
        browser = self.browser
        self.open_log(f"echo epoch 1 >&2; {until('end')}")
        browser.see("epoch 1", ".log[aria-label=stderr]")
        browser.follow("stdout")
        browser.see("There is output on stderr", ".empty")


class Takeover(DashboardTest):
    """Needs the set-up `takeover`."""

    def test_an_open_log_goes_on_through_the_leaders_death(self):
        browser, cluster = self.browser, self.cluster
        cluster.start_tasktracker("n1")
        job = cluster.submit(f"echo before; {until('go')}; echo after; {until('end')}")
        browser.go(f"/jobs/{job}/tasks/1")
        browser.see("before", ".log")
        cluster.take_over(signal.SIGKILL)
        self.make("go")
        browser.see_all(".log", ["before\nafter"])
        browser.see("Live", "#top")
        browser.press(f"Kill task {job}.1")
        browser.click("dialog button[value=kill]")
        browser.see("killed", ".heading")
