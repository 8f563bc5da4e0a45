#!/usr/bin/python3
"""The commands, keys, volumes and probes of the Compose file and the manifests, with the real
programs. Run it through isolated.sh."""

import json
import os
import signal
import stat
import unittest
from pathlib import Path
from urllib.parse import urlsplit

from container import GATEWAY, Network, Pod, compose_service, secret_data
from support import DeployTest, attempt, eventually, find, require, run


def jobclient(container, *words):
    return json.loads(container.exec("jobclient", "--json", *words))


def samples(pod, port_and_path, token):
    page = pod.get(port_and_path, "--oauth2-bearer", token).stdout
    return dict(line.rsplit(" ", 1) for line in page.splitlines() if not line.startswith("#"))


def expect_cpus_of_limit(test, tracker, limit):
    test.assertEqual(tracker["cpus"], min(limit, len(os.sched_getaffinity(0))))


class Keys(DeployTest):
    def test_keys_differ_are_private_and_are_kept(self):
        keys = self.scratch / "keys"
        run(self.make_keys, keys, "a:1", "[::1]:2")
        files = {file: json.loads(file.read_text()) for file in keys.glob("*.json")}
        self.assertEqual(len({access["key"] for access in files.values()}), 3)
        self.assertEqual(files[keys / "admin.json"]["addresses"], ["a:1", "[::1]:2"])
        self.assertEqual(stat.S_IMODE(keys.stat().st_mode), 0o700)
        certificate = (keys / "http.crt").read_text()
        names = run("openssl", "x509", "-in", keys / "http.crt", "-noout", "-ext", "subjectAltName")
        self.assertIn("DNS:a, IP Address:0:0:0:0:0:0:0:1", names)
        run(self.make_keys, keys, "b:1")
        self.assertEqual((keys / "http.crt").read_text(), certificate)
        after = {file: json.loads(file.read_text()) for file in keys.glob("*.json")}
        self.assertEqual(after, files)

    def test_bad_address_is_refused(self):
        for address in ("head", 'a":1', ""):
            result = attempt(self.make_keys, self.scratch / "keys", address)
            self.assertEqual(result.returncode, 2)
            self.assertIn("is not HOST:PORT", result.stderr)
        self.assertFalse((self.scratch / "keys").exists())


class Compose(DeployTest):
    def test_file_is_accepted_and_its_services_run_a_job(self):
        require("docker-compose")
        folder = self.deploy / "container"
        run(self.make_keys, folder / "keys", "jobtracker:8021")
        project = json.loads(run("docker-compose", "config", "--format=json", cwd=folder))
        service = project["services"]["jobtracker"]
        self.assertTrue(Path(service["build"]["context"], service["build"]["dockerfile"]).exists())

        network = Network(self, {name: [] for name in project["services"]})
        head = compose_service(self, network, project, "jobtracker")
        eventually(lambda: head.succeeds(*service["healthcheck"]["test"][1:]), "the health check")
        self.assertRegex(jobclient(head, "dashboard")["url"], "^https://")
        node = compose_service(self, network, project, "tasktracker")
        self.assertEqual(head.exec("jobclient", "run", "--", "ls", "/run/secrets"),
                         "tasktracker.json")
        expect_cpus_of_limit(self, jobclient(head, "trackers")[0], 2)
        self.assertEqual((node.stop(), head.stop()), (0, 0))


class PodTest(DeployTest):
    def setUp(self):
        require("kubectl")
        super().setUp()
        heads = {pod: [f"{pod}.jobtracker", f"{pod}.jobtracker.muster.svc"]
                 for pod in ("jobtracker-0", "jobtracker-1")}
        self.network = Network(self, {**heads, "node-a": [], "node-b": []})

    def pod(self, name, template):
        return Pod(self, self.network, self.objects, name, template)

    def jobtracker(self, number=0):
        template = find(self.objects, "StatefulSet", "jobtracker")["spec"]["template"]
        return self.pod(f"jobtracker-{number}", template)

    def tasktracker(self, name="node-a"):
        return self.pod(name, find(self.objects, "Deployment", "tasktracker")["spec"]["template"])


class Kubernetes(PodTest):
    def setUp(self):
        super().setUp()
        self.objects = self.render()

    def test_tasktracker_is_ready_only_once_it_has_registered(self):
        early, stopped = self.tasktracker("node-a"), self.tasktracker("node-b")
        for node in (early, stopped):
            eventually(lambda: node.succeeds("sh", "-c", "ls $MUSTER_DIR/work/*/umbilical"),
                       "its start")
            self.assertFalse(node.passes("readinessProbe"))
        self.assertEqual(stopped.stop(), 0)
        self.jobtracker().await_probes()
        early.await_probes()

    def test_tasktracker_offers_what_its_container_has(self):
        deployment = find(self.objects, "Deployment", "tasktracker")
        (container,) = deployment["spec"]["template"]["spec"]["containers"]
        head = self.jobtracker().await_probes()
        self.tasktracker("node-a").await_probes()
        container["resources"]["limits"] = {"cpu": "1", "memory": "300Mi"}
        container["args"].remove("--memory=$(MEMORY_FOR_TASKS)")
        self.tasktracker("node-b").await_probes()
        trackers = {tracker["name"]: tracker for tracker in jobclient(head, "trackers")}
        expect_cpus_of_limit(self, trackers["node-a"], 2)
        self.assertEqual(trackers["node-a"]["memory"], 3840 << 20)
        self.assertEqual((trackers["node-b"]["cpus"], trackers["node-b"]["memory"]), (1, 300 << 20))

    def test_process_one_reaps_orphans_and_hands_its_tasks_back(self):
        head = self.jobtracker().await_probes()
        node = self.tasktracker("node-a").await_probes()
        self.assertEqual(
            head.exec("jobclient", "run", "--shell",
                      "cat /proc/1/comm /proc/self/oom_score_adj; ls /run/muster").split(),
            ["tasktracker", "1000", "tasktracker.json"])
        orphan = node.exec("sh", "-c", "sleep 60 >/dev/null 2>&1 & echo $!")
        self.assertIn("PPid:\t1\n", node.exec("cat", f"/proc/{orphan}/status"))
        node.exec("kill", orphan)
        eventually(lambda: not node.succeeds("test", "-e", f"/proc/{orphan}"), "the reaping")

        job = head.exec("jobclient", "submit", "--shell",
                        "test $MUSTER_TRACKER = node-b || { touch begun; sleep 60; }")
        eventually(lambda: node.succeeds("test", "-e", "begun"), "the task")
        self.assertEqual(node.stop(), 0)
        self.tasktracker("node-b")
        head.exec("jobclient", "wait", job)
        attempts = jobclient(head, "tasks", job)[0]["attempts"]
        self.assertEqual([attempt["state"] for attempt in attempts], ["returned", "succeeded"])

    def test_jobs_outlast_the_pod_and_a_new_secret_replaces_the_key(self):
        head = self.jobtracker().await_probes()
        old_key = self.scratch / "old.json"
        (self.kubernetes / "keys/admin.json").rename(old_key)
        outside = ["jobclient", f"--address={head.address}:8021", "--access"]
        job = run(*outside, old_key, "submit", "--cwd=/tmp", "--export=none", "--", "echo", "kept")
        self.assertEqual(head.stop(), 0)

        self.objects = self.render()
        self.jobtracker().await_probes()
        self.tasktracker()
        self.assertEqual(attempt(*outside, old_key, "list").returncode, 4)
        run(*outside, self.kubernetes / "keys/admin.json", "wait", job)
        self.assertEqual(run(*outside, self.kubernetes / "keys/admin.json", "logs", job), "kept")

    def test_keda_reads_a_gauge_that_follows_the_waiting_tasks(self):
        head = self.jobtracker().await_probes()
        token = jobclient(head, "--access=/run/muster/metrics.json", "dashboard")["token"]
        self.objects = self.render("scale-keda", token=token)
        scaled = find(self.objects, "ScaledJob", "tasktracker")["spec"]
        (trigger,) = scaled["triggers"]
        login = find(self.objects, "TriggerAuthentication", trigger["authenticationRef"]["name"])
        (secret,) = login["spec"]["secretTargetRef"]
        bearer = secret_data(self.objects, secret["name"])[secret["key"]]
        url = urlsplit(trigger["metadata"]["url"])
        self.assertEqual((url.scheme, url.hostname), ("https", "jobtracker.muster.svc"))

        def gauge():
            values = samples(head, f"{url.port}{url.path}", bearer)
            return int(values[trigger["metadata"]["valueLocation"]])

        head.exec("jobclient", "submit", "--array=1-7", "--hold", "--", "true")
        head.exec("jobclient", "submit", "--array=1-5", "--", "true")
        self.assertEqual(gauge(), 5)
        template = scaled["jobTargetRef"]["template"]
        arguments = template["spec"]["containers"][0]["args"]
        arguments[arguments.index("--idle-timeout=2m")] = "--idle-timeout=2s"
        node = self.pod("node-a", template)
        self.assertEqual(node.stop(how=0), 0)  # Signal 0 is none: it leaves by itself.
        self.assertEqual(gauge(), 0)

    def test_hpa_asks_for_pods_for_the_running_and_the_waiting_tasks_together(self):
        head = self.jobtracker().await_probes()
        token = jobclient(head, "--access=/run/muster/metrics.json", "dashboard")["token"]
        self.objects = self.render("scale-hpa")
        deployment = find(self.objects, "Deployment", "tasktracker")
        deployment["spec"]["template"]["spec"]["containers"][0]["args"].append("--cpus=20")
        self.tasktracker().await_probes()  # As much as 10 pods.
        head.exec("jobclient", "submit", "--array=1-19", "--cpus=2", "--", "sleep", "60")
        eventually(lambda: samples(head, "8022/metrics", token)["muster_cpus_in_use"] == "20",
                   "the tasks")

        # As Kubernetes reckons: the largest of each metric over its target.
        autoscaler = find(self.objects, "HorizontalPodAutoscaler", "tasktracker")["spec"]
        values = samples(head, "8022/metrics", token)
        externals = [metric["external"] for metric in autoscaler["metrics"]]
        self.assertEqual(19, max(int(values[each["metric"]["name"]])
                                 / int(each["target"]["averageValue"]) for each in externals))


class KubernetesStandby(PodTest):
    def start_postgres(self):
        programs = max(Path("/usr/lib/postgresql").glob("*/bin/initdb")).parent
        home = self.scratch / "postgres"
        home.mkdir()
        os.chown(home, 65534, 65534)
        (home / "password").write_text("sesame")
        as_nobody = {"user": 65534, "group": 65534, "cwd": home}
        run(programs / "initdb", "--no-sync", "--username=muster", "--pwfile=password", "data",
            "--auth=reject", **as_nobody)
        (home / "data/pg_hba.conf").write_text("host all all samenet scram-sha-256\n")
        server = self.start(programs / "postgres", "-D", "data", "-h", GATEWAY, "-k", "",
                            "-c", "dynamic_shared_memory_type=mmap", **as_nobody)
        self.addCleanup(server.wait)
        self.addCleanup(server.send_signal, signal.SIGQUIT)
        eventually(lambda: attempt(programs / "pg_isready", "-h", GATEWAY).returncode == 0,
                   "PostgreSQL")
        return f"PGHOST={GATEWAY}\nPGDATABASE=postgres\nPGUSER=muster\nPGPASSWORD=sesame\n"

    def test_job_outlives_the_leaders_pod_and_its_volume(self):
        self.objects = self.render("standby", postgres=self.start_postgres())
        leader = self.jobtracker(0).await_probes()
        standby = self.jobtracker(1).await_probes()
        self.assertEqual(standby.get("8022/healthz").stdout.strip(), "standby")
        node = self.tasktracker().await_probes()
        job = standby.exec("jobclient", "submit", "--shell",
                           "seq 9999; touch begun; timeout 60 sh -c "
                           "'until test -e go; do sleep 0.05; done'")
        eventually(lambda: node.succeeds("test", "-e", "begun"), "the task")

        leader.stop(signal.SIGKILL)
        eventually(lambda: standby.get("8022/healthz").stdout.strip() == "ok", "the takeover")
        node.exec("touch", "go")
        replacement = self.jobtracker(0).await_probes()
        replacement.exec("jobclient", "wait", job)
        self.assertEqual(len(replacement.exec("jobclient", "logs", job).split()), 9999)
        self.assertEqual(len(jobclient(replacement, "tasks", job)[0]["attempts"]), 1)


if __name__ == "__main__":
    unittest.main()
