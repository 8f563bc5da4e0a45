#!/usr/bin/env bash
# make_seeds.sh FOLDER: makes FOLDER/SUBJECT/ for each fuzzer, with valid inputs to start from.
set -euo pipefail
seeds=$1
mkdir -p "$seeds"/{frame_reader,binary_archive,json_archive,command,table,batch_script}

unhex() { basenc --base16 --decode <<<"${1^^}"; }

# Each of Muster's messages with every field set, after a line with its name.
for file in "$(dirname "$0")"/../protocols/golden/*.txt; do
  protocol=$(basename "$file" .txt)
  while read -r key value; do
    name=$protocol.${key%.*}
    case $key in
      *.bytes) { echo "$name" && unhex "$value"; } >"$seeds/binary_archive/$name" ;;
      *.json) printf '%s\n%s' "$name" "$value" >"$seeds/json_archive/$name" ;;
    esac
  done <"$file"
done

# frame KIND ID PAYLOAD, all in hexadecimal.
frame() { printf '%08x%02x%016x%s' $((${#3} / 2)) "$1" "$2" "$3"; }

cuts=00061f80
binary=4d5250430100
json=4d5250430101
call=$(printf '%016x%016x%08x%08x' 9 7 60000 1)0444656d6f046563686f00 # Demo.echo
hi=0400026869
long=$(printf '61%.0s' {1..900})

unhex "$cuts$binary$(frame 1 1 "$call$hi")$(frame 2 0 "$call$long")$(frame 5 1 '')$(frame 6 2 '')" \
  >"$seeds/frame_reader/client"
unhex "$cuts$json$(frame 3 1 7b7d)$(frame 4 2 "$long")$(frame 7 2 '')$(frame 8 0 '')" \
  >"$seeds/frame_reader/server"

# The first byte of each chooses the options. Only the lowest bits count, so digits serve.
cat >"$seeds/command/script" <<'END'
3for f in {name} "{Size [kb]}"; do echo '{/.}' $(cat {} | awk '{print $1}') ${x:-{#}} >{.}; done
case {name} in a) cat <<E ;; esac # {}
$((1 + 2)) `date` \{}
E
f() { [[ -e {} ]] && eval x; }; python3 -c "print({name})"
END
printf '5gzip -c {} | wc >{#}' >"$seeds/command/batch"
printf '2{name}-{/}{//}{/.}{{x}}{1}{Size [kb]}' >"$seeds/command/word"

printf ' Title\n\nname,dose\n#note\n"a, ""b""\nc",0.5\r\n' >"$seeds/table/csv"
printf ' sep=;\n[Header]\nx;1\n[Data]\nName;n\na;1,5\n[More]\nname;n\nb;2\n' >"$seeds/table/sections"
printf '@##vcf\n#CHROM\tPOS\nchr1\t"7\n' >"$seeds/table/tabs"
printf ' \377\376n\0a\0m\0e\0\n\0x\0' >"$seeds/table/utf16"

cat >"$seeds/batch_script/job" <<'END'
#SBATCH -J "a b" --time=1-02:03 -c4 --mem 2G # note
#SBATCH --array=1-9%2 --gres=gpu:1 -Hv --exclusive --job='x\'y'

#SBATCH --dependency afterok:1 --export=ALL,A=1 hetjob
END
