#!/usr/bin/env bash
# units_test.sh BUILD_DIR CHECK: the systemd units.
set -euo pipefail
# shellcheck source=tests/package/support.sh
source "$(dirname "$0")/support.sh"
units=$(realpath "$(dirname "$0")/../../deploy/systemd")
install_and_move "$1"

# It exits with 0 after most warnings, so it must also say nothing.
pass_verify() {
  export MANPATH="$work/moved here/share/man" XDG_RUNTIME_DIR=$work
  cp -r "$units"/* .
  ln -s "moved here/bin" bin
  sed -Ei "s|(=!?)/usr/bin/|\1$work/bin/|" system/*
  expect "$(systemd-analyze verify system/*.service 2>&1 || echo "exit $?")" ""
  expect "$(systemd-analyze --user verify user/*.service 2>&1 || echo "exit $?")" ""
}

# As systemd would: once it hears READY=1, a client needs no patience.
jobtracker_reports_ready() {
  python3 - <<'END'
import os, socket, subprocess

for name in (os.path.abspath("notify"), f"@muster-test-{os.getpid()}"):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind("\0" + name[1:] if name[0] == "@" else name)
        systemd.settimeout(60)
        daemon = subprocess.Popen(["jobtracker"], env={**os.environ, "NOTIFY_SOCKET": name})
        try:
            assert systemd.recv(100) == b"READY=1"
            assert os.path.exists("cluster/access.json")
            subprocess.run(["jobclient", "list"], check=True)
        finally:
            daemon.terminate()
        assert daemon.wait() == 0
END
}

# By default systemd gives up after five starts in 10 s, which a database may well outlast.
keep_restarting() {
  for unit in "$units"/*/*.service; do
    expect "$(grep -cx -e 'Restart=on-failure' -e 'StartLimitIntervalSec=0' "$unit")" 2
    expect "$(grep -c '^RestartPreventExitStatus=2\( 4\)\?$' "$unit")" 1
  done
}

"$2"
