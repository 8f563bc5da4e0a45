"""Clusters whose dashboard is reached over HTTPS, through nginx."""

import signal
import socket
import subprocess
import tempfile
from pathlib import Path
from urllib.parse import urlsplit

from cluster import PATIENCE, PROGRAMS, Cluster, eventually

POSTGRES = Path(__file__).resolve().parents[1] / "e2e/support/postgres.sh"

# The `location` is that of docs/http.md.
NGINX = """
daemon off; master_process off; user root; pid nginx.pid; events {{}}
http {{
  access_log off;
  client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .;
  scgi_temp_path .;
  upstream muster {{ {servers} }}
  server {{
    listen 127.0.0.1:{port} ssl;
    ssl_certificate both.pem; ssl_certificate_key both.pem;
    location / {{
      proxy_pass https://muster;
      proxy_set_header Host $http_host;
      proxy_ssl_verify on;
      proxy_ssl_trusted_certificate both.pem;
      proxy_ssl_name localhost;
      proxy_next_upstream error http_503 non_idempotent;
    }}
  }}
}}
"""


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class ProxiedCluster(Cluster):
    def set_up(self) -> None:
        subprocess.run(
            "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes "
            "-subj /CN=localhost -keyout both.pem -out both.pem".split(),
            cwd=self.folder,
            capture_output=True,
            check=True,
        )
        self.flags += ["--http-cert", str(self.folder / "both.pem")]
        servers = "".join(f"server 127.0.0.1:{port} max_fails=0;" for port in self.start_backends())
        self._port = free_port()
        (self.folder / "nginx.conf").write_text(NGINX.format(servers=servers, port=self._port))
        self.start("nginx", "-e", "stderr", "-p", str(self.folder), "-c", "nginx.conf")
        eventually(lambda: is_listening(self._port), "nginx")

    def start_backends(self) -> list[int | None]:
        self.start_jobtracker()
        return [urlsplit(super().link()).port]

    def link(self, *options: str) -> str:
        return f"https://127.0.0.1:{self._port}/#{urlsplit(super().link(*options)).fragment}"


class TakenOverCluster(ProxiedCluster):
    """Always has a leader and a standby, on two ports of HTTP."""

    def start_backends(self) -> list[int | None]:
        database = self.cleanups.enter_context(tempfile.TemporaryDirectory(prefix="muster-"))
        self.start(str(POSTGRES), database, str(PROGRAMS.parent / "tests/postgres"))
        eventually(Path(database, ".s.PGSQL.5432").exists, "PostgreSQL")
        self.flags += ["--store", f"postgresql://muster@/postgres?host={database}"]
        self._ports = [free_port(), free_port()]
        self.start_jobtracker("--http", f"127.0.0.1:{self._ports[0]}")
        self._start_standby()
        return list(self._ports)

    def _start_standby(self) -> None:
        log = self.folder / "daemons.log"
        before = log.read_text().count("standing by")
        self._standby = self.start(
            "jobtracker", *self.flags, "--http", f"127.0.0.1:{self._ports[1]}"
        )
        eventually(lambda: log.read_text().count("standing by") > before, "the standby")

    def take_over(self, by: signal.Signals) -> None:
        self.jobtracker.send_signal(by)
        self.jobtracker.wait(PATIENCE)
        self.jobtracker = self._standby
        self.await_jobtracker()
        self._ports.reverse()
        self._start_standby()

    def after_sign_in(self) -> None:
        self.take_over(signal.SIGTERM)
