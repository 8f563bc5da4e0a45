#!/usr/bin/env bash
# candidates PROGRAM [WORD...] PREFIX: what may follow the words, for bash's and zsh's completion.
#
# Prints lines of "CANDIDATE<tab>DESCRIPTION", or one of ":files", ":folders" and ":commands", which
# leave the work to the shell. Commands and options are read from the program's --help.
program=${1/#\~\//$HOME/} words=("${@:2:$#-2}") prefix=${!#}
command=() cluster=()

# Prints each "  TERM  MEANING" of the help on one line, with a tab between the two.
help_entries() {
  "$program" "${command[@]}" --help 2>/dev/null | awk '
    /^Examples:/ { exit }
    /^  [^ ]/ { sub(/^  (-[a-z0-9], ?)?/, ""); sub(/  +|$/, "\t"); printf "\n%s", $0 }
    /^   / { sub(/^ +/, " "); printf "%s", $0 }
    END { print "" }' | sed 's/\t /\t/'
}

# Prints the words that may come next in a command's name.
next_command_words() {
  sed -nE "s/^${command[*]}${command[0]:+ }([a-z][a-z-]*)( [a-z-]+\t.*|(\t.*))$/\1\3/p" \
    <<<"$commands" | sort -u
}

# value_of OPTION: prints the name of its value, such as FILE; nothing for a flag.
value_of() {
  awk -F '\t' -v option="$1" 'split($1, term, " ") && term[1] == option { print term[2] }' \
    <<<"$entries"
}

# first_column COMMAND_WORD...: of one of jobclient's tables. What would need quotes is left out.
first_column() {
  timeout 1 "$program" "${cluster[@]}" "$@" 2>/dev/null |
    sed -nE '1d; s/ +/ /g; s/^ ?([[:alnum:]_.@-]+) /\1\t/p'
}

# values OPTION_OR_COMMAND VALUE_NAME
values() {
  case "$1 $2" in
    --state\ *) printf '%s\n' pending running succeeded failed killed skipped ;;
    --role\ *) printf '%s\n' admin user viewer tasktracker ;;
    --log-level\ *) printf '%s\n' trace debug info warning error off ;;
    drain\ * | undrain\ * | --tracker\ *) first_column trackers ;;
    alloc\ add\ slurm*) echo slurm ;;
    alloc\ remove\ *) first_column alloc list ;;
    admin\ remove-user\ * | admin\ replace-key\ * | admin\ set-user\ *) first_column admin list-users ;;
    *JOB*) echo last && first_column list ;;
    *DIR* | *FOLDER) echo :folders ;;
    *FILE* | *PATH* | *GLOB) echo :files ;;
    *\|*) tr '|' '\n' <<<"$2" | grep -x '[a-z]*' ;;
  esac
}

entries=$(help_entries)
commands=$entries
value=
for ((i = 0; i < ${#words[@]}; i++)); do
  word=${words[i]}
  if [[ ! $value && $word == --*=* ]]; then option=${word%%=*} word=${word#*=} value=given; fi
  if [[ $value ]]; then
    [[ ! $option =~ ^--(dir|access|address)$ ]] || cluster+=("$option" "${word/#\~\//$HOME/}")
    value=
  elif [[ $word == -- || $word == ::: ]]; then
    if [[ $word == -- ]] && ((i + 1 == ${#words[@]})); then echo :commands; else echo :files; fi
    exit
  elif [[ $word == -* ]]; then
    option=$word value=$(value_of "$word")
  elif next_command_words | cut -f 1 | grep -qxF -- "$word"; then
    command+=("$word")
    entries=$(help_entries)
  elif [[ ${command[*]} =~ ^(run|submit)$ ]]; then
    echo :files
    exit
  fi
done

if [[ $value ]]; then
  values "$option" "$value"
elif [[ $prefix == -* || ${program##*/} != jobclient ]]; then
  sed -nE 's/^(--?[A-Za-z][A-Za-z-]*)[^\t]*/\1/p' <<<"$entries"
elif ! next_command_words | grep .; then
  operands=$("$program" "${command[@]}" --help | sed -n 's/^Usage: .*\[OPTIONS\] *//p')
  if [[ $operands == \[--\]* ]]; then echo :commands; else values "${command[*]}" "$operands"; fi
fi
