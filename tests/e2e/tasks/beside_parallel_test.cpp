/// Everyday one-liners leave the same files, modes, output and success under GNU parallel, on a
/// cluster and with --local. docs/migrating.md lists the differences that are meant.
#include "common/text/text.h"
#include "tests/e2e/support/cluster.h"

namespace muster::e2e {
namespace {

/// One command line as GNU parallel's users write it, and as Muster's do.
struct Translation {
  std::string name;
  std::string parallel;
  std::string muster;

  friend void PrintTo(const Translation& line, std::ostream* stream) { *stream << line.muster; }
};

/// The same script over the same items. `setting` is shell text that runs first.
Translation script(const std::string& name, const std::string& text, const std::string& items,
                   const std::string& setting = ":") {
  const std::string rest = shell_quote(text) + " ::: " + items;
  return {name, setting + "; parallel -k " + rest, setting + "; run --shell " + rest};
}

class BesideGnuParallel : public ClusterTest, public testing::WithParamInterface<Translation> {
 protected:
  struct Outcome {
    Result result;
    std::string files;  ///< Each with its mode and checksum.
  };

  Outcome in_fresh_folder(const std::string& folder, const std::string& run_flags,
                          const std::string& line) const {
    scratch.write(folder + "/logs/a.log", "error one\nfine\n");
    scratch.write(folder + "/logs/it's b.2.log", "fine\nerror two\nerror three\n");
    scratch.write(folder + "/list", "logs/a.log\nlogs/it's b.2.log\n");
    scratch.write(folder + "/table.tsv", "name\tdose\nLee, A\t0.5\nKim\t10\n");
    scratch.write(folder + "/commands", "echo one | tr a-z A-Z\nexpr 6 \\* 7\n");
    // A compressed file holds the time of its source. And GNU parallel does not wait for what a
    // job leaves behind, so this shell waits until the last of it has closed descriptor 9.
    const Result result = shell(
        "run() { jobclient run -k " + run_flags + " \"$@\"; }; cd " + folder +
        "; touch -d @1 logs/*; set -o pipefail; exec 8>&1; (set -e; " + line + ") 9>&1 >&8 | cat");
    return {result, shell("cd " + folder +
                          "; find . -printf '%p %y %m\\n' -type f -exec cksum {} ';' | sort")
                        .out};
  }
};

TEST_P(BesideGnuParallel, LeavesTheSame) {
  start_cluster();
  const Outcome theirs = in_fresh_folder("theirs", "", GetParam().parallel);
  ASSERT_THAT(theirs.result.err, testing::Not(testing::HasSubstr("parallel")));
  for (const std::string flags : {"", "--local"}) {
    SCOPED_TRACE("run " + flags);
    const Outcome ours = in_fresh_folder("ours" + flags, flags, GetParam().muster);
    EXPECT_EQ(ours.result.status, theirs.result.status == 0 ? 0 : 1) << ours.result;
    EXPECT_EQ(ours.result.out, theirs.result.out);
    EXPECT_EQ(ours.files, theirs.files);
    // After a failure, Muster adds a report.
    EXPECT_THAT(ours.result.err, testing::StartsWith(theirs.result.err));
  }
}

const std::vector<Translation> translations{
    {"AppendedWords", "parallel -k echo ::: a 'b c' '$HOME'", "run -- echo ::: a 'b c' '$HOME'"},
    {"Checksums", "parallel -k sha256sum {} ::: logs/*", "run -- sha256sum {} ::: logs/*"},
    {"CompressedFiles", "parallel gzip -k ::: logs/*; zcat logs/*.gz",
     "run -- gzip -k ::: logs/*; zcat logs/*.gz"},
    {"Renaming", "parallel mv {} {.}.txt ::: logs/*; ls logs",
     "run -- mv {} {.}.txt ::: logs/*; ls logs"},
    {"PathForms", "parallel -k echo {.} {/} {//} {/.} ::: a/b.c.d x /y.z v1.2/f .rc d/ ../e.",
     "run -- echo {.} {/} {//} {/.} ::: a/b.c.d x /y.z v1.2/f .rc d/ ../e."},
    {"TaskNumbers", "parallel -k echo {#}:{} ::: x y z", "run -- echo {#}:{} ::: x y z"},
    {"Combinations", "parallel -k echo {2}-{1/.} ::: logs/* ::: 1 2 3",
     "run -- echo {2}-{1/.} ::: logs/* ::: 1 2 3"},
    {"AppendedCombinations", "parallel -k expr ::: 6 8 ::: + '*' ::: 7",
     "run -- expr ::: 6 8 ::: + '*' ::: 7"},
    {"PairedLists", "parallel -kj2 echo ::: a b :::+ x y ::: 1 2",
     "run -j2 -- echo ::: a b :::+ x y ::: 1 2"},
    {"Batches", "parallel -k --tag -n2 echo ::: a b c", "run --tag --batch 2 -- echo ::: a b c"},
    {"BatchInAScript", R"(parallel -j1 -X 'printf "%s\n" x/{/}.y {.} | cat' ::: logs/* '$(id)')",
     R"(run --batch 9 --shell 'printf "%s\n" x/{/}.y {.} | cat' ::: logs/* '$(id)')"},
    {"Blocks", "seq 100 199 | parallel -k --pipe --block 200 'cat > {#}; wc -l < {#}'",
     "seq 100 199 | run --pipe --block 200 --shell 'cat > {#}; wc -l < {#}'"},
    {"LinesFromAPipe", "ls logs/* | parallel -k wc -l", "ls logs/* | run --lines - -- wc -l"},
    {"LinesFromAFile", "parallel -k -a list grep -H error", "run --lines list -- grep -H error"},
    {"FindPrint0", "find logs -type f -print0 | sort -z | parallel -k -0 head -1",
     "find logs -type f -print0 | sort -z | run --lines - -0 -- head -1"},
    {"Sequence", "seq 0 5 20 | parallel -k 'echo $(({} * {}))'",
     "run --array 0-20:5 --shell 'echo $(({} * {}))'"},
    {"PipeAndRedirection", "parallel 'grep error {} | wc -l > {.}.n' ::: logs/*; head logs/*.n",
     "run --shell 'grep error {} | wc -l > {.}.n' ::: logs/*; head logs/*.n"},
    {"CommandSubstitution", "parallel -k 'echo {/} $(wc -c < {})' ::: logs/*",
     "run --shell 'echo {/} $(wc -c < {})' ::: logs/*"},
    {"AwkProgram", "parallel -k -q awk '{print $1}' ::: logs/*",
     "run -- awk '{print $1}' ::: logs/*"},
    {"NamedColumns", "parallel -k --colsep '\\t' --header : echo {dose} {name} :::: table.tsv",
     "run --csv table.tsv -- echo {dose} {name}"},
    {"FileOfCommands", "parallel -k < commands", "run --lines commands --shell 'eval {}'"},
    {"TaggedOutput", "parallel -k --tag cat ::: logs/*", "run --tag -- cat ::: logs/*"},
    {"OneAtATimeInAFolder", "parallel -j1 --wd logs 'echo {} >> seen' ::: 1 2 3; cat logs/seen",
     "run --max-running 1 --cwd logs --shell 'echo {} >> seen' ::: 1 2 3; cat logs/seen"},
    {"ExportedBashFunction", "f() { echo \"<$1>\"; }; export -f f; parallel -k f ::: 'a b' c",
     "f() { echo \"<$1>\"; }; export -f f; run -- bash -c 'f {}' ::: 'a b' c"},
    {"Retries", "parallel --retries 3 'echo try >> {}; false' ::: n || cat n",
     "run --retries 2 --retry-delay 0 --shell 'echo try >> {}; false' ::: n || cat n"},
    {"DryRun", "parallel -k --dry-run gzip -9 {} ::: a.log 'b c.log'",
     "jobclient run --dry-run -- gzip -9 {} ::: a.log 'b c.log'"},
    script("BothStreamsToALog", "gzip -kv {} &> {}.err; wc -l < {}.err", "logs/*"),
    script("StderrIntoAPipe", "ls {} missing |& sort", "logs/a.log"),
    script("StderrStaysApart", "echo out {}; echo err {} >&2", "a"),
    script("AppendingRedirection", "echo one {} >> {}.txt; echo two >> {}.txt", "a b"),
    script("InputRedirection", "tr a-z A-Z < {} > {.}.up", "logs/*"),
    script("HereString", "wc -c <<< {}", "'a b' ccc"),
    script("ProcessSubstitutionAsInput", "diff <(sort {}) <(sort -r {}) | wc -l", "logs/*"),
    script("ProcessSubstitutionAsOutput", "seq 200000 | tee >(gzip -n9 > {}.gz) | tail -1", "big"),
    script("BackgroundWorkThatIsAwaited", "echo {} > {}.1 & echo {} > {}.2 & wait", "a b"),
    script("BackgroundWorkThatIsNot", "(sleep 0.2; echo late) > {} &", "a"),
    script("PipefailFails", "set -o pipefail; grep -c absent {} | cat", "logs/a.log"),
    script("OneItemFails", "test {} != b && echo {}", "a b c"),
    script("MissingProgram", "no-such-program {} 2> /dev/null", "a"),
    script("DeathBySignal", "echo {}; kill -KILL $$", "a"),
    script("EarlyCloseOfAPipe", "yes {} | head -2", "a"),
    script("BraceExpansionAndArrays", "p=({a,b}-{}); echo ${#p[@]} ${p[1]}", "x"),
    script("GlobInTheScript", "echo {}/*.log", "logs"),
    script("ConditionalExpression", "[[ {} == *.log ]] && echo yes || echo no", "a.log b.txt"),
    script("ParameterExpansion", "v={}; echo ${v%%.*} ${v^^}", "a.fq.gz"),
    script("FunctionWithTheItemAppended", "f", "'a b' c",
           R"x(f() { echo "<$1>" > "$1.out"; }; export -f f)x"),
    script("FunctionInAPipe", "echo {} | up", "a", "up() { tr a-z A-Z; }; export -f up"),
    script("ExportedVariable", R"x(echo "$NOTE" {})x", "a", R"x(export NOTE=$'two\nlines {}')x"),
    script("OddFileNames", "echo x > {}", R"x('-n' '*' '$(id)' 'a"b' ' lead' é '{}' '#x' '\')x"),
    script("BytesThatAreNotUtf8", "printf %s {} | od -An -tx1; echo > {}", R"x($'caf\xe9')x"),
    script("EmptyItem", "echo [{}]", "'' a"),
    script("PrivateUmask", "mkdir {}.d; echo secret > {}.d/key", "a", "umask 077"),
    script("GroupUmask", "echo shared > {}; umask", "a", "umask 002"),
    script("LimitOnOpenFiles", "ulimit -n; : {}", "a", "ulimit -S -n 512"),
    script("LimitOnTheStack", "ulimit -s; : {}", "a", "ulimit -S -s 4096"),
    script("Utf8Locale", "printf %s {} | wc -m", "naïve", "export LC_ALL=C.UTF-8"),
    script("ByteLocale", "printf %s {} | wc -m", "naïve", "export LC_ALL=C"),
    script("TimeZone", "date -d @{} +%H", "0", "export TZ=JST-9"),
    script("OwnPath", "tool {}", "a",
           "mkdir bin; echo 'echo mine $1' > bin/tool; chmod +x bin/tool; PATH=$PWD/bin:$PATH"),
    script("FolderBehindALink", "basename $PWD; ls {}", "a.log", "ln -s logs link; cd link"),
    script("StdinIsEmpty", "cat; echo {}", "a"),
    script("BinaryOutput", R"x(head -c 70000 /dev/zero | tr '\0' {}; printf '\0\377')x", "x"),
    {"PaddedIndices", "parallel -k echo ::: {008..010}", "run --array 008-010 -- echo {}"},
    {"BareFunction", "f() { echo \"<$1>\"; }; export -f f; parallel -k f ::: 'a b'",
     "f() { echo \"<$1>\"; }; export -f f; run -- f ::: 'a b'"},
    {"VariableFromTheItem", "parallel -k SEED={} printenv SEED ::: 1 2",
     "run --env SEED={} -- printenv SEED ::: 1 2"},
    {"FolderFromTheItem", "parallel -k 'cd {} && ls' ::: logs", "run --cwd {} -- ls ::: logs"},
    {"OutputFiles", "umask 027; parallel 'wc -l < {} > {/.}.n' ::: logs/*",
     "umask 027; run --stdin {} --stdout {/.}.n --shell 'wc -l; : {}' ::: logs/*"},
    {"SharedLog", "parallel -j1 '(echo {}; echo no >&2) >> log 2>&1' ::: a b",
     "run --max-running 1 --log log --shell 'echo {}; echo no >&2' ::: a b"},
};

INSTANTIATE_TEST_SUITE_P(EverydayLines, BesideGnuParallel, testing::ValuesIn(translations),
                         [](const auto& line) { return line.param.name; });

}  // namespace
}  // namespace muster::e2e
