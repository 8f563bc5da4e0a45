#include "common/command/command_template.h"

#include <cstdlib>
#include <random>

#include <gmock/gmock.h>

#include "common/command/shell_script.h"
#include "common/job/job_check.h"
#include "common/job/job_naming.h"
#include "common/protocol/limits.h"
#include "common/text/text.h"
#include "common/text/usage_error.h"
#include "tests/e2e/support/scratch.h"

namespace muster {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using Strings = std::vector<std::string>;

const ArraySpec one_item{.items = 1};
const ArraySpec table{.items = 1, .fields = {"Sample", "file", "No."}};
const Item row{"row", {"s1", "in/a.fq.gz", "7"}};

Invocation expand(const Strings& command, const ArraySpec& array, const Item& item) {
  return CommandTemplate{{.command = command}, array}.expand(3, item);
}

std::string filled(const std::string& word, const ArraySpec& array, const Item& item) {
  return expand({"echo", word}, array, item).argv.back();
}

auto Refused(const std::string& words) {
  return testing::ThrowsMessage<UsageError>(HasSubstr(words));
}

TEST(Placeholders, ExistOnlyInArrayJobs) {
  EXPECT_EQ(filled("{} {#} {{}} {x}", {}, {}), "{} {#} {{}} {x}");
}

TEST(Placeholders, StandForTheIndexOfARange) {
  EXPECT_EQ(filled("{}-{#}-{word}-{2}", {.ranges = {{1, 5}}}, {"unused"}), "3-3-{word}-{2}");
}

TEST(Placeholders, HavePathForms) {
  const auto forms = [](const char* path) { return filled("{.} {/} {//} {/.}", one_item, {path}); };
  EXPECT_EQ(forms("a/b/c.tar.gz"), "a/b/c.tar c.tar.gz a/b c.tar");
  EXPECT_EQ(forms("plain"), "plain plain . plain");
  EXPECT_EQ(forms("v1.2/file"), "v1.2/file file v1.2 file");
  EXPECT_EQ(forms("/top.txt"), "/top top.txt / top");
  EXPECT_EQ(forms("a//b/"), "a//b/  a ");
}

TEST(Placeholders, NameColumnsInAnyLetterCase) {
  EXPECT_EQ(filled("{sample} {FILE/.} {file//} {no.}", table, row), "s1 a.fq in 7");
}

TEST(Placeholders, UnknownNameListsTheColumnsAndTheEscape) {
  EXPECT_THAT([] { filled("{smaple}", table, row); },
              Refused("{Sample}, {file}, {No.}. Write {{smaple}} for a literal {smaple}"));
  EXPECT_THAT([] { filled("{2}", one_item, row); }, Refused("unknown placeholder {2}"));
}

TEST(Placeholders, MisspeltColumnWithAUnitIsUnknown) {
  const ArraySpec doses{.items = 1, .fields = {"dose (mg/kg)"}};
  EXPECT_EQ(filled("{Dose (mg/kg)} {{dose (mg)}}", doses, row), "s1 {dose (mg)}");
  EXPECT_THAT([&] { filled("{dose (mg)}", doses, row); }, Refused("unknown placeholder"));
  EXPECT_EQ(filled("{exit(1)}", table, row), "{exit(1)}");
}

TEST(Placeholders, PathFormOfSeveralGroupsMustNameOne) {
  const ArraySpec groups{.items = 1, .fields = {"1", "2"}};
  const Item pair{"a.x d/b.y", {"a.x", "d/b.y"}};
  EXPECT_EQ(filled("{} {2/} {{/}}", groups, pair), "a.x d/b.y b.y {/}");
  EXPECT_THAT([&] { filled("{/}", groups, pair); }, Refused("{/} must say which: {1/}"));
}

TEST(Placeholders, SlotNumberPointsToResources) {
  EXPECT_THAT([] { filled("{%}", one_item, row); }, Refused("--resource"));
  EXPECT_EQ(filled("{{%}}", one_item, row), "{%}");
}

TEST(Placeholders, DoubledBracesGiveSingleOnes) {
  EXPECT_EQ(filled("{{word}} {{sample}} {{}} {{#}}", table, row), "{word} {sample} {} {#}");
}

TEST(Placeholders, OtherLanguagesKeepTheirBraces) {
  for (const auto* text : {"${sample} ${#} ${}", "{print $1}", "{print NR}", R"({"a": {"b": 1}})",
                           "{a,b} {1..3} {a..z}", "[0-9]{4}", "{{.Name}}", "{ ls; }", "{", "}{"}) {
    EXPECT_EQ(filled(text, table, row), text);
  }
  EXPECT_EQ(filled("{word} {{word}}", one_item, row), "{word} {{word}}");
}

TEST(Placeholders, AreNotLookedForInValues) {
  EXPECT_EQ(filled("{}{#}", one_item, {"{#}{}"}), "{#}{}3");
}

TEST(Placeholders, MissingValuesAreEmpty) { EXPECT_EQ(filled("<{file}>", table, {"row"}), "<>"); }

TEST(Placeholders, CannotGrowAnArgumentPastTheLimit) {
  const Item large{std::string(limits::item_bytes, 'x')};
  EXPECT_EQ(filled("{}", one_item, large), large.text);
  EXPECT_THAT([&] { filled("{}{}", one_item, large); }, Refused("longer than Linux allows"));
}

TEST(Placeholders, ValueInAPathNeitherDiscardsNorStores) {
  const CommandTemplate command{{.command = {"true"}, .stdout_path = "{}"}, one_item};
  EXPECT_EQ(command.expand(1, {"none"}).stdout_path, "./none");
  EXPECT_THAT([&] { return command.expand(1, {""}); }, Refused("makes a path empty"));
}

TEST(ShellScript, IsFoundAmongAnyFlags) {
  for (auto command : std::vector<Strings>{{"sh", "-c"},
                                           {"/usr/bin/dash", "-ec"},
                                           {"bash", "-euo", "pipefail", "-c"},
                                           {"bash", "-c", "-x", "--"},
                                           {"bash", "--rcfile", "f", "+O", "extglob", "-lc"}}) {
    command.insert(command.end(), {"echo {}", "{}"});
    const auto task = expand(command, one_item, {"a b"});
    EXPECT_EQ(task.argv[command.size() - 2], R"(echo "${MUSTER_VALUE_1}")");
    EXPECT_EQ(task.argv.back(), "a b");
    EXPECT_THAT(task.env, ElementsAre("MUSTER_VALUE_1=a b"));
  }
}

TEST(ShellScript, BehindALauncherStopsIfTheValueIsLost) {
  for (auto command : std::vector<Strings>{{"timeout", "5", "sh"},
                                           {"conda", "run", "-n", "tools", "bash"},
                                           {"apptainer", "exec", "tools.sif", "bash"},
                                           {"find", ".", "-name", "sh", "-exec", "sh"}}) {
    command.insert(command.end(), {"-c", "rm {}"});
    EXPECT_EQ(expand(command, one_item, {"a"}).argv.back(), R"(rm "${MUSTER_VALUE_1?}")");
  }
}

TEST(ShellScript, OtherProgramsGetPlainSubstitution) {
  for (const auto& command : std::vector<Strings>{
           {"python3", "-c", "{}"}, {"sh", "run.sh", "-c", "{}"}, {"grep", "bash", "-c", "{}"}}) {
    EXPECT_EQ(expand(command, one_item, {"a b"}).argv.back(), "a b");
  }
}

TEST(ShellScript, NumbersAreWrittenInAnywhere) {
  const auto task = expand({"sh", "-c", "echo $(({} * {#})) `echo {}`"}, {.ranges = {{3, 4}}}, {});
  EXPECT_EQ(task.argv.back(), "echo $((3 * 3)) `echo 3`");
  EXPECT_THAT(task.env, IsEmpty());
}

TEST(ShellScript, RefusesAValueWhereItWouldNotBeText) {
  std::string deep;
  for (int i = 0; i < 50'000; ++i) deep += "$(";
  const std::vector<std::pair<std::string, std::string>> cases{
      {"echo $(( {} + 1 ))", "arithmetic"},
      {R"sh(echo "$(( (1) + "{}" ))")sh", "arithmetic"},
      {"for ((i = 0; i < {}; i++)); do :; done", "arithmetic"},
      {"echo $[{}]", "arithmetic"},
      {"let x={}", "arithmetic"},
      {"[[ -n x && {} -gt 1 ]]", "arithmetic"},
      {"a[{}]=1", "arithmetic"},
      {"cat <<END\n{}\nEND", "here-document"},
      {"cat <<A <<-'B'\nA\n\t{}\n\tB", "here-document"},
      {"cat <<END\nx\\\nEND\n{}\nEND", "here-document"},
      {"echo `cat {}`", "backticks"},
      {"echo \"`echo \\` {}`\"", "backticks"},
      {"echo ${x:{}}", "${...}"},
      {"echo $'{}'", "$'...'"},
      {"echo $'\\'' {}", "differs between shells"},
      {"echo x >& {}", ">&"},
      {deep + "{}", "nested too deeply"}};
  for (const auto& entry : cases) {
    EXPECT_THAT([&] { expand({"bash", "-c", entry.first}, one_item, {"1"}); },
                Refused(entry.second))
        << entry.first.substr(0, 80);
  }
}

TEST(ShellScript, KnowsWhetherItsLastCommandTakesAnArgument) {
  for (const auto* script : {"wc -l", "cd x && A=1 ./run", "sort 2> log", "echo $(date)",
                             "gzip &> log", "diff <(ls)", "f() { ls; }; f"}) {
    EXPECT_EQ(scan_script(script).argument_at, std::string_view{script}.size()) << script;
  }
  for (const auto* script : {"ls;", "ls &", "A=1", "> f", "(ls)", "{ ls; }", "if a; then b; fi"}) {
    EXPECT_FALSE(scan_script(script).argument_at) << script;
  }
}

TEST(ShellScript, AnArgumentGoesBeforeWhatFollowsTheLastCommand) {
  EXPECT_EQ(scan_script("gzip -k # quickly\n\n").argument_at, 7);
  EXPECT_EQ(scan_script("cat <<END\ntext\nEND\n").argument_at, 9);
}

TEST(ShellScript, KnowsWhetherItUsesItsOwnArguments) {
  for (const auto* script : {"ls $1", R"(ls "$@")", "ls ${2%.x}", "echo $#", "f() { :; }; f $*"}) {
    EXPECT_TRUE(scan_script(script).uses_arguments) << script;
  }
  for (const auto* script : {"awk '{print $1}'", R"(awk "{print \$1}")", "ls # $1", "ls ${#a}",
                             "f() { ls $1; { :; }; ls $2; }; f", "function f { ls $1; }; f"}) {
    EXPECT_FALSE(scan_script(script).uses_arguments) << script;
  }
}

/// What is said of the value `it's` in the command.
std::string verdict_on_quote(std::vector<std::string> command) {
  try {
    CommandTemplate{{.command = std::move(command)}, {.items = 1}}.check_values_in_code({"it's"});
    return "text";
  } catch (const UsageError& error) {
    return error.what();
  }
}

TEST(ForeignCode, IsFoundBehindAnyProgramAndInsideScripts) {
  const std::vector<std::pair<std::vector<std::string>, std::string>> cases{
      {{"chronic", "sh", "-ec", "echo {}"}, "a shell"},
      {{"docker", "run", "image", "/bin/bash", "-o", "pipefail", "-c", "echo {}"}, "a shell"},
      {{"chronic", "-e", "bash", "+x", "-c", "echo {}"}, "a shell"},
      {{"bash", "-c", R"(bash <<< "echo {}")"}, "a shell"},
      {{"bash", "-c", R"x(python3 -c "print('$(basename {})')")x"}, "Python"},
      {{"zsh", "-c", "echo {}"}, "a shell"},
      {{"flock", "lock", "-c", "echo {}"}, "another shell"},
      {{"nice", "python3.11", "-u", "-W", "error", "-c", "print('{}')"}, "Python"},
      {{"perl", "-MFile::Temp", "-lne", "print '{}'"}, "Perl"},
      {{"perl", "-eprint '{}'"}, "Perl"},
      {{"Rscript", "-e", "1", "-e", "cat('{}')"}, "program's text"},
      {{"node", "--eval=f('{}')"}, "program's text"},
      {{"awk", "-F", ",", "/{}/", "file"}, "awk"},
      {{"sed", "-i", "s/x/{}/", "file"}, "sed"},
      {{"jq", "--arg", "a", "b", ".{}"}, "jq"},
      {{"sqlite3", "db", "SELECT '{}'"}, "query"},
      {{"timeout", "5", "ssh", "-p", "22", "host", "ls", "{}"}, "ssh"},
      {{"bash", "-c", "cd x; ssh host ls {} | wc"}, "ssh"},
      {{"bash", "-c", R"x(n=$(python3 -c "print('{}')"))x"}, "Python"},
      {{"bash", "-c", "sh -c 'echo {}'"}, "a shell"},
      {{"bash", "-c", "trap 'rm {}' EXIT"}, "trap"}};
  for (const auto& [command, language] : cases) {
    EXPECT_THAT(verdict_on_quote(command), testing::HasSubstr(language)) << shell_join(command);
  }
}

TEST(ForeignCode, DoesNotIncludeTheArgumentsOfThatCode) {
  const std::vector<std::vector<std::string>> commands{
      {"python3", "-c", "import sys", "{}"},
      {"python3", "script.py", "-c", "{}"},
      {"python3", "-m", "tool", "{}"},
      {"sudo", "sh", "-c", "wc \"$1\"", "sh", "{}"},
      {"bash", "script.sh", "{}"},
      {"perl", "-e", "print", "--", "{}"},
      {"awk", "-v", "x={}", "1", "{}"},
      {"awk", "-f", "program", "{}"},
      {"sed", "-e", "p", "{}"},
      {"jq", "--arg", "v", "{}", ".", "{}"},
      {"grep", "awk", "{}"},
      {"ssh", "{}", "uptime"},
      {"rsync", "-e", "ssh", "host:a", "{}"},
      {"bash", "-c", "eval {}"},
      {"bash", "-c", "python3 tool.py <<< {}"},
      {"bash", "-c", "ssh host true; ls {}"},
      {"bash", "-c", R"x(ssh host ls "$(printf %q {})")x"}};
  for (const auto& command : commands) {
    EXPECT_EQ(verdict_on_quote(command), "text") << shell_join(command);
  }
}

/// Writes scripts that print one value between angle brackets, through random layers of quoting.
class ScriptMaker {
 public:
  explicit ScriptMaker(unsigned seed) : random_(seed) {}

  std::string value() {
    std::string text;
    for (auto pieces = random_() % 5; pieces > 0; --pieces) {
      text +=
          pick({"'",           "\"",          "\\",    " ",  "\n", "\t", "*", "-n", "$(touch ran)",
                "`touch ran`", ";touch ran;", "$HOME", "${", "{}", ")",  "#", "~",  "!",
                "\xff",        "é",           "a"});
    }
    return text;
  }

  std::string script(int depth) {
    return pick({"", "# it's a \"comment\n", ": <<'E'\n\"it's $(\nE\n", ": $((1 << 2)) $# a#b; ",
                 ": \"it's\" \\' '\\' \"\\\"\"; ", ": `echo \"'\"` ${u:-'x'} \"${u:-)}\"; "}) +
           wrap(pick({"@", "(@)", "{ @; }", "case x in x) @;; esac", "f() { @; }; f",
                      "case x in (y) ;; *) (@) esac", "if [ {} = {} ]; then @; fi"}),
                "printf %s " + word(depth));
  }

 private:
  std::string word(int depth) {
    if (depth > 0) return wrap("\"$( @ )\"", script(depth - 1));
    return pick({"\\<{}\\>", "\"<{}>\"", "'<{}>'", "'<'{}\">\"", "\\<\\{}\\>", "\"$u<{}\"'>'"});
  }

  static std::string wrap(std::string outer, const std::string& inner) {
    return outer.replace(outer.find('@'), 1, inner);
  }

  std::string pick(const Strings& choices) { return choices[random_() % choices.size()]; }

  std::mt19937 random_;
};

class RealShell : public testing::TestWithParam<std::string> {
 protected:
  std::string output_of(const std::string& script, const std::string& value) {
    const auto task = expand({GetParam(), "-c", script}, one_item, {value});
    const auto line = "cd " + shell_quote(scratch.path().native()) + " && exec env " +
                      shell_join(task.env) + " " + shell_join(task.argv) + " > out 2>&1";
    EXPECT_EQ(std::system(line.c_str()), 0) << script;
    return scratch.read("out");
  }

  e2e::Scratch scratch;
};

TEST_P(RealShell, GivesAnyValueAsOnePieceInAnyQuoting) {
  ScriptMaker maker{20240611};
  for (int round = 0; round < 200; ++round) {
    const auto script = maker.script(round % 3);
    const auto value = maker.value();
    ASSERT_EQ(output_of(script, value), "<" + value + ">") << script;
  }
  EXPECT_FALSE(scratch.has("ran"));
}

TEST_P(RealShell, KeepsABackslashBeforeAValueInDoubleQuotes) {
  EXPECT_EQ(output_of(R"(printf %s "dir\{}")", "$x"), "dir\\$x");
}

TEST_P(RealShell, RedirectsToAValue) {
  EXPECT_EQ(output_of("v={}; echo hi > {.}.n; cat < \"${v%.*}\".n", "a *.txt"), "hi\n");
}

INSTANTIATE_TEST_SUITE_P(Shells, RealShell, testing::Values("sh", "dash", "bash"),
                         [](const auto& shell) { return shell.param; });

TEST(JobCheck, RefusesWhatAnyClientCouldGetWrong) {
  using Damage = void (*)(JobSpec&);
  const std::vector<std::pair<Damage, std::string>> cases{
      {[](JobSpec& job) { job.name = "12"; }, "a number or 'last'"},
      {[](JobSpec& job) { job.name = "last"; }, "a number or 'last'"},
      {[](JobSpec& job) { job.name = "a\nb"; }, "control character"},
      {[](JobSpec& job) { job.program.command.clear(); }, "no command"},
      {[](JobSpec& job) { job.program.command.emplace_back(200'000, 'x'); }, "200000 bytes"},
      {[](JobSpec& job) { job.program.command.emplace_back(1, '\0'); }, "NUL"},
      {[](JobSpec& job) { job.program.env = {"A"}; }, "NAME=value"},
      {[](JobSpec& job) { job.program.env.assign(30, "A=" + std::string(100'000, 'x')); },
       "with its environment is too long"},
      {[](JobSpec& job) { job.program.stdout_path = "log"; }, "the same file"},
      {[](JobSpec& job) { job.array.ranges = {{5, 1}}; }, "backwards"},
      {[](JobSpec& job) { job.array.ranges = {{1, 5, 0}}; }, "step"},
      {[](JobSpec& job) { job.array.ranges = {{1, 5}, {5, 9}}; }, "overlap"},
      {[](JobSpec& job) { job.array.ranges = {{0, ~TaskNumber{}}}; }, "an index"},
      {[](JobSpec& job) { job.array.items = 1; }, "one number for each item"},
      {[](JobSpec& job) { job.options.resources.cpus = 0; }, "CPUs"},
      {[](JobSpec& job) { job.options.resources.named["gpu"] = 0; }, "'gpu'"},
      {[](JobSpec& job) { job.options.max_running = 0; }, "max-running"},
      {[](JobSpec& job) { job.options.time_limit = Duration{0}; }, "time-limit"},
      {[](JobSpec& job) { job.options.retry_delay = Duration{-1}; }, "retry-delay"},
      {[](JobSpec& job) { job.dependencies.emplace_back(); }, "a dependency"}};
  const JobSpec valid{.program = {.command = {"true"}}, .array = {.ranges = {{1, 2}}}};
  EXPECT_NO_THROW(check_job(valid));
  for (const auto& [damage, words] : cases) {
    auto job = valid;
    damage(job);
    EXPECT_THAT([&] { check_job(job); }, Refused(words));
  }
}

TEST(JobCheck, RefusesItemsThatNoProgramCouldBeGiven) {
  EXPECT_THAT([] { check_item({"a", {std::string(1, '\0')}}); }, Refused("NUL"));
  EXPECT_THAT([] { check_item({std::string(200'000, 'x')}); }, Refused("too long"));
}

TEST(JobCheck, NamesAJobAfterItsProgram) {
  const auto name = [](const Strings& command) { return default_job_name({.command = command}); };
  EXPECT_EQ(name({"/usr/bin/gzip", "-k"}), "gzip");
  EXPECT_EQ(name({"/bin/sh", "-c", "./zcat {} | wc"}), "zcat");
  EXPECT_EQ(name({"bash", "-c", "for f in *; do :; done"}), "bash");
  for (const auto* program : {"last", "./2048", "{}", "a\nb", "folder/"}) {
    EXPECT_EQ(name({program}), "job");
  }
}

TEST(JobCheck, DescribesACommandAsItWouldBeTyped) {
  EXPECT_EQ(describe_command({.command = {"cp", "{}", "{/.}.bak", "a b"}}), "cp {} {/.}.bak 'a b'");
}

}  // namespace
}  // namespace muster
