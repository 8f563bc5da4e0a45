"""A stand-in for a container engine, which runs a pod's or a Compose service's own command.

The command is PID 1 of a namespace from `unshare`, with an address, a read-only root and the
Containerfile's user. Its limits are shown in /sys/fs/cgroup, as cgroup v2 would; none is enforced.
"""

import base64
import os
import re
import shutil
import signal
from pathlib import Path

from support import DEPLOY, PATIENCE, attempt, eventually, find, run

GATEWAY = "10.99.0.1"
IMAGE = dict(re.findall(r"^(USER|ENV|WORKDIR) (.*)", (DEPLOY / "container/Containerfile")
                        .read_text(), re.MULTILINE))
UID, GID = map(int, IMAGE["USER"].split(":"))


def quantity(text):
    number, unit = re.fullmatch(r"(\d+)(Mi|Gi|)", text).groups()
    return int(number) << {"": 0, "Mi": 20, "Gi": 30}[unit]


class Network:
    """A bridge in the test's own namespace. Each host has a namespace on it, and some names."""

    def __init__(self, test, hosts):
        run("ip", "link", "add", "pods", "up", "type", "bridge")
        test.addCleanup(run, "ip", "link", "delete", "pods")
        run("ip", "address", "add", f"{GATEWAY}/24", "dev", "pods")
        self.addresses = {}
        self.hosts_file = ""
        for number, (host, names) in enumerate(hosts.items(), start=2):
            address = self.addresses[host] = f"10.99.0.{number}"
            self.hosts_file += f"{address} {' '.join([host, *names])}\n"
            run("ip", "netns", "add", host)
            test.addCleanup(run, "ip", "netns", "delete", host)
            run("ip", "link", "add", f"to{number}", "master", "pods", "up",
                "type", "veth", "peer", "eth0", "netns", host)
            test.addCleanup(run, "ip", "link", "delete", f"to{number}")
            run("ip", "-n", host, "-batch", "-",
                input=f"address add {address}/24 dev eth0\nlink set eth0 up\nlink set lo up\n")


class Container:
    def __init__(self, test, network, name, command, *, volumes, env=(), cpus=None, memory=None):
        self.address = network.addresses[name]
        root = test.scratch / "roots" / name
        limits = {"cpu.max": f"{int(cpus * 100000) if cpus else 'max'} 100000",
                  "memory.max": memory or "max"}
        files = {"etc/hosts": network.hosts_file, "etc/nsswitch.conf": "hosts: files\n",
                 "etc/passwd": f"muster:x:{UID}:{GID}::/var/lib/muster:/bin/sh\n",
                 **{f"sys/fs/cgroup/{file}": f"{text}\n" for file, text in limits.items()}}
        for path, text in files.items():
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_text(text)
        self._as_user = [
            "setpriv", f"--reuid={UID}", f"--regid={GID}", "--clear-groups", "--no-new-privs",
            "env", "-i", f"--chdir={IMAGE['WORKDIR']}", "PATH=/usr/local/bin:/usr/bin",
            IMAGE["ENV"], *(f"{key}={value}" for key, value in dict(env).items())]
        self._unshare = test.start(
            "nsenter", f"--net=/run/netns/{name}", "unshare", "--mount", "--uts", "--pid", "--fork",
            Path(__file__).with_name("enter_container.sh"), root, name,
            *(f"{folder}:{path}" for path, folder in volumes.items()),
            "--", *self._as_user, *command)
        children = Path(f"/proc/{self._unshare.pid}/task/{self._unshare.pid}/children")
        self._pid = int(eventually(children.read_text, f"the first process of {name}"))
        test.addCleanup(self.stop, signal.SIGKILL)
        eventually(lambda: self._program() == command[0], f"{command[0]} in {name}")

    def _program(self):
        return Path(f"/proc/{self._pid}/comm").read_text().strip()

    def _exec_words(self, words):
        return ["nsenter", f"--target={self._pid}", "--mount", "--net", "--pid", "--uts", "--root",
                *self._as_user, *words]

    def exec(self, *words):
        return run(*self._exec_words(words))

    def succeeds(self, *words):
        return attempt(*self._exec_words(words)).returncode == 0

    def stop(self, how=signal.SIGTERM):
        """Signals PID 1 alone, as an engine does. Returns the exit status."""
        if self._unshare.poll() is None:
            os.kill(self._pid, how)
        return self._unshare.wait(PATIENCE)


def volume(test, name, owner=0):
    """Kubernetes gives a volume to root and the fsGroup. It keeps its files if it exists."""
    folder = test.scratch / "volumes" / name
    folder.mkdir(parents=True, exist_ok=True)
    os.chown(folder, owner, GID)
    folder.chmod(0o2770)
    return folder


def compose_service(test, network, project, service_name):
    service = project["services"][service_name]
    secrets = volume(test, f"{service_name}-secrets")
    for secret in service["secrets"]:
        shutil.copy(project["secrets"][secret["source"]]["file"], secrets / secret["source"])
        os.chown(secrets / secret["source"], 0, 0)
    limits = service.get("deploy", {}).get("resources", {}).get("limits", {})
    return Container(
        test, network, service_name, service["command"], cpus=float(limits.get("cpus", 0)),
        memory=limits.get("memory"),
        volumes={"/run/secrets": secrets, "/tmp": volume(test, f"{service_name}-tmp"),
                 "/var/lib/muster": volume(test, service_name, UID)})


def secret_data(objects, name):
    data = find(objects, "Secret", name)["data"]
    return {key: base64.b64decode(value).decode() for key, value in data.items()}


class Pod(Container):
    """What a kubelet would make of a workload's template. Only a claim's volume outlasts it."""

    def __init__(self, test, network, objects, name, template):
        pod = template["spec"]
        (self.spec,) = pod["containers"]
        security = pod["securityContext"]
        test.assertEqual((security["runAsUser"], security["fsGroup"]), (UID, GID))

        for source in pod["volumes"]:
            shutil.rmtree(volume(test, f"{name}-{source['name']}"))
            if secret := source.get("secret"):
                for file, text in secret_data(objects, secret["secretName"]).items():
                    path = volume(test, f"{name}-{source['name']}") / file
                    path.write_text(text)
                    path.chmod(secret["defaultMode"])

        resources = self.spec["resources"]
        downward = {"metadata.name": name, "metadata.namespace": "muster",
                    "requests.memory": str(quantity(resources["requests"]["memory"]))}
        env = {}
        for source in self.spec.get("envFrom", []):
            env.update(secret_data(objects, source["secretRef"]["name"]))
        for variable in self.spec["env"]:
            (reference,) = variable["valueFrom"].values()
            env[variable["name"]] = downward[reference.get("fieldPath") or reference["resource"]]
        self.certificate = test.kubernetes / "keys/http.crt"
        limits = {key: quantity(value) for key, value in resources.get("limits", {}).items()}
        super().__init__(
            test, network, name,
            [re.sub(r"\$\((\w+)\)", lambda match: env[match[1]], word)
             for word in self.spec["command"] + self.spec["args"]],
            env=env, cpus=limits.get("cpu"), memory=limits.get("memory"),
            volumes={mount["mountPath"]: volume(test, f"{name}-{mount['name']}")
                     for mount in self.spec["volumeMounts"]})

    def passes(self, probe_name):
        probe = self.spec[probe_name]
        if "exec" in probe:
            return self.succeeds(*probe["exec"]["command"])
        action = probe.get("httpGet") or probe["tcpSocket"]
        (port,) = (p["containerPort"] for p in self.spec["ports"] if p["name"] == action["port"])
        if "tcpSocket" in probe:
            return attempt("bash", "-c", f": </dev/tcp/{self.address}/{port}").returncode == 0
        return action["scheme"] == "HTTPS" and self.get(f"{port}{action['path']}").returncode == 0

    def get(self, port_and_path, *options):
        """As a caller in another namespace would, who trusts only the cluster's certificate."""
        return attempt("curl", "-fsS", "--noproxy", "*", "--max-time", "10", *options,
                       "--cacert", self.certificate, "--connect-to", f"::{self.address}:",
                       f"https://jobtracker.muster.svc:{port_and_path}")

    def await_probes(self):
        for probe in ("startupProbe", "readinessProbe", "livenessProbe"):
            if probe in self.spec:
                eventually(lambda: self.passes(probe), f"the {probe} of {self.spec['name']}")
        return self
