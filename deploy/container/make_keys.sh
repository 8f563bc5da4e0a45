#!/usr/bin/env bash
# Makes the access files for a cluster that does not exist yet: see `jobtracker --admit`. Also makes
# a self-signed certificate for its HTTP port, http.crt with http.key.
#
#   deploy/container/make_keys.sh FOLDER HOST:PORT...
#
# The addresses are those of the jobtracker and its standbys. A file that exists is kept, so to
# replace a key, delete its file first.
set -euo pipefail

fail() {
  echo "make_keys.sh: $*" >&2
  exit 2
}

(($# >= 2)) || fail "usage: $0 FOLDER HOST:PORT..."
folder=$1
shift
for address; do
  [[ $address =~ ^([A-Za-z0-9._-]+|\[[0-9A-Fa-f:.]+\]):[0-9]{1,5}$ ]] ||
    fail "${address@Q} is not HOST:PORT"
done
printf -v addresses '"%s", ' "$@"
failover=false
(($# == 1)) || failover=true

# Compose mounts a file with the owner and mode that it has here, and the container has another
# user. So the files are readable, and it is the folder that keeps them private.
install -d -m 700 -- "$folder"
umask 022
for user in admin tasktracker metrics; do
  file=$folder/$user.json
  if [[ -e $file ]]; then
    echo "kept $file, with its addresses"
    continue
  fi
  key=$(od -An -v -N32 -tx1 /dev/urandom | tr -d ' \n')
  printf '{"version": 1, "addresses": [%s], "failover": %s, "user": "%s", "key": "%s"}\n' \
    "${addresses%, }" "$failover" "$user" "$key" >"$file"
  echo "made $file"
done

if [[ -e $folder/http.crt && -e $folder/http.key ]]; then
  echo "kept $folder/http.crt, with its names"
  exit
fi
names='DNS:localhost,IP:127.0.0.1,DNS:jobtracker.muster.svc,DNS:*.jobtracker.muster.svc'
for host in "${@%:*}"; do
  if [[ $host =~ ^[0-9.]+$|^\[ ]]; then names+=,IP:${host//[][]/}; else names+=,DNS:$host; fi
done
# It can vouch for no other certificate, so to trust it is to trust only this jobtracker.
problem=$(openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 825 \
  -subj /CN=jobtracker -addext "subjectAltName=$names" -addext basicConstraints=critical,CA:FALSE \
  -keyout "$folder/http.key" -out "$folder/http.crt" 2>&1) || fail "openssl has failed: $problem"
chmod 644 "$folder/http.key"
echo "made $folder/http.crt"
