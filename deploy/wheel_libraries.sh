#!/usr/bin/env bash
# wheel_libraries.sh PREFIX PROGRAM...: copies the libraries that the programs load, except glibc's,
# into PREFIX/lib/muster, and the licences that Debian has of them into PREFIX/share.
set -euo pipefail
prefix=$1
shift
licences=$prefix/share/doc/muster/bundled
mkdir -p "$prefix/lib/muster" "$licences"

glibc='^(ld-linux.*|lib(c|m|dl|rt|pthread|resolv|util)\.so\..*)$'
ldd "$@" | sed -nE 's|^\t.* => (/.*) \(0x.*|\1|p' | sort -u | while read -r library; do
  [[ ! ${library##*/} =~ $glibc ]] || continue
  cp --dereference "$library" "$prefix/lib/muster"
  real=$(realpath "$library")
  package=$({ dpkg-query --search "$real" "${real#/usr}" 2>/dev/null || true; } | sed -n '1s/:.*//p')
  [[ ! -e /usr/share/doc/$package/copyright ]] ||
    cp --dereference "/usr/share/doc/$package/copyright" "$licences/$package.copyright"
done
