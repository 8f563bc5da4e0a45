#include <random>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "common/cluster/access_file.h"
#include "common/cluster/cluster_dir.h"
#include "common/cluster/cluster_location.h"
#include "common/daemon/command_line.h"
#include "common/os/file_io.h"
#include "common/os/random.h"
#include "common/text/text.h"
#include "common/text/units.h"
#include "common/text/usage_error.h"
#include "tests/e2e/support/process.h"
#include "tests/e2e/support/scratch.h"

namespace muster {
namespace {

using namespace std::chrono_literals;
using namespace std::string_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::StrEq;
using testing::ThrowsMessage;

auto is_refused(const std::string& words) { return ThrowsMessage<UsageError>(HasSubstr(words)); }

std::string as_utf16(std::string_view ascii) {
  std::string bytes = "\xff\xfe";
  for (const char c : ascii) bytes += {c, '\0'};
  return bytes;
}

TEST(Units, DurationsAreRead) {
  EXPECT_EQ(parse_duration("90"), 90s);
  EXPECT_EQ(parse_duration("0"), 0s);
  EXPECT_EQ(parse_duration("250ms"), 250ms);
  EXPECT_EQ(parse_duration("0.29"), 290ms);
  EXPECT_EQ(parse_duration("1h30m"), 90min);
  EXPECT_EQ(parse_duration("00:10:00"), 10min);
  EXPECT_EQ(parse_duration("100:00:01"), 100h + 1s);
  EXPECT_EQ(parse_duration("2-12:00:05"), 60h + 5s);
  EXPECT_EQ(parse_duration("2-12"), 60h);
  EXPECT_THAT([] { parse_duration("10:00"); }, is_refused("write 10h00m or 10m00s"));
  EXPECT_EQ(parse_duration("1.5H"), 90min);
  EXPECT_EQ(parse_duration("2d 1s"), 48h + 1s);
  EXPECT_EQ(parse_duration("3650d"), std::chrono::days{3650});
}

TEST(Units, BadDurationsAreRefused) {
  for (const char* text :
       {"", "s", "-5s", "5x", "1h30", "1m1h", "1s1s", "1..2", "1e3", "1:2:3:4", "1::3"}) {
    EXPECT_THAT([&] { parse_duration(text); }, is_refused("'"s + text + "' is not a duration"));
  }
  for (const char* text : {"3650d1ms", "18446744073709551617"}) {
    EXPECT_THAT([&] { parse_duration(text); }, is_refused("the longest duration is 3650d"));
  }
}

TEST(Units, SizesArePowersOf1024InAnyLetterCase) {
  EXPECT_EQ(parse_size("4096"), 4096U);
  EXPECT_EQ(parse_size("512M"), 512U << 20);
  EXPECT_EQ(parse_size("1.5k"), 1536U);
  for (const char* text : {"4G", "4g", "4GiB", "4gib", "4GB", "4 GiB"}) {
    EXPECT_EQ(parse_size(text), 4ULL << 30) << text;
  }
}

TEST(Units, BadSizesAndNumbersAreRefused) {
  for (const char* text : {"", "G", "-1G", "4X", "4GG", "1G1M", "1,5G"}) {
    EXPECT_THAT([&] { parse_size(text); }, is_refused("is not a size")) << text;
  }
  EXPECT_THAT([] { parse_size("16384P"); }, is_refused("the largest size is 8PiB"));
  EXPECT_EQ(parse_integer("-3", -3, 9), -3);
  for (const char* text : {"", "10", "-4", "1.0", "0x1", "18446744073709551617"}) {
    EXPECT_THAT([&] { parse_integer(text, -3, 9); }, is_refused("number from -3 to 9")) << text;
  }
}

TEST(Units, WhatIsWrittenReadsBack) {
  for (const char* text : {"0s", "0.7ms", "250ms", "1.5s", "59.9s", "1m30s", "2h", "2d4h"}) {
    EXPECT_EQ(format_duration(parse_duration(text)), text);
  }
  for (const char* text : {"0B", "1023B", "1KiB", "512MiB", "1.5GiB", "8PiB"}) {
    EXPECT_EQ(format_size(parse_size(text)), text);
  }
  EXPECT_EQ(format_duration(-5s), "0s");
  EXPECT_EQ(format_size((1 << 20) - 1), "1MiB");
}

TEST(Text, PrintableKeepsLettersAndDisarmsTheRest) {
  EXPECT_EQ(printable("größe 数据 a\\b"), "größe 数据 a\\b");
  EXPECT_EQ(printable("a\n\t\r\0\x1b[2J"s), R"(a\n\t\r\x00\x1b[2J)");
  EXPECT_EQ(printable("\xc2\x9b|\xff|\xc0\x80|\xe2\x82"), R"(\xc2\x9b|\xff|\xc0\x80|\xe2\x82)");
  EXPECT_EQ(printable("\xe2\x80"s + "\xae"), R"(\xe2\x80\xae)");
}

TEST(Text, AShellReadsQuotedWordsBackExactly) {
  constexpr std::string_view alphabet = "a ='\"\\$`*~#!;\n\t{,}\xff";
  std::mt19937 random{1};
  e2e::Words words{"printf", "%s\\0"};
  std::string expected;
  for (int count = 0; count < 500; ++count) {
    std::string word(random() % 5, ' ');
    for (char& c : word) c = alphabet[random() % alphabet.size()];
    words.push_back(word);
    expected += word + '\0';
  }
  EXPECT_EQ(e2e::run({{"bash", "-c", shell_join(words)}}).out, expected);
  EXPECT_EQ(shell_join({"a=b", "--x=1"}), "'a=b' --x=1");
}

TEST(Text, AByteOrderMarkDecidesTheEncoding) {
  EXPECT_EQ(decode_text_file("\xef\xbb\xbfx"), "x");
  EXPECT_EQ(decode_text_file("\xff\xfe\xe4\0\x3d\xd8\0\xde"s), "ä\U0001F600");
  EXPECT_EQ(decode_text_file("\xfe\xff\0\xe4"s), "ä");
  EXPECT_EQ(decode_text_file("\xe4"), "\xe4");
  EXPECT_THAT([] { decode_text_file("\xff\xfe\x3d\xd8"); }, is_refused("UTF-16"));
  EXPECT_THAT([] { decode_text_file("\xff\xfex"); }, is_refused("UTF-16"));
}

class Files : public testing::Test {
 protected:
  const e2e::Scratch scratch;
};

TEST_F(Files, ADurableWriteReplacesTheFileOrLeavesNothing) {
  const auto path = scratch.write("a", "old contents");
  write_file_durably(path, "new", 0640);
  EXPECT_EQ(read_file(path), "new");
  EXPECT_EQ(std::filesystem::status(path).permissions(), std::filesystem::perms{0640});

  make_private_folder(scratch / "b/c/");
  EXPECT_THAT([&] { write_file_durably(scratch / "b", "x"); },
              ThrowsMessage<std::system_error>(
                  StrEq("cannot write " + scratch / "b" + ": Is a directory")));
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator{scratch.path()}, {}), 2);
}

TEST_F(Files, AReadStopsAtItsLimit) {
  EXPECT_THAT([] { read_file("/dev/zero", 1 << 20); },
              ThrowsMessage<std::system_error>(HasSubstr("more than 1MiB from /dev/zero")));
}

class Access : public Files {
 protected:
  Access() { ::unsetenv("MUSTER_ACCESS"); }
  ~Access() override { ::unsetenv("MUSTER_ACCESS"); }

  static std::vector<std::string> dialled(const ClusterFlags& flags) {
    std::vector<std::string> addresses;
    for (const auto& address : locate_cluster(flags, ClusterRole::client).target.addresses) {
      addresses.push_back(address.to_string());
    }
    return addresses;
  }

  const AccessFile access{{"head:8021", "[::1]:8021"}, "ana", random_bytes(key_bytes)};
  const std::string text = format_access_file(access);
  const std::string socket = "unix:" + scratch / "jobtracker.sock";
};

TEST_F(Access, FileIsReadHoweverItWasSaved) {
  std::string windows;
  for (const auto& line : e2e::lines_of(text)) windows += line + "\r\n";
  for (const auto& saved : {text, "\xef\xbb\xbf" + windows, as_utf16(windows)}) {
    EXPECT_EQ(read_access_file(scratch.write("access.json", saved)), access);
  }
}

TEST_F(Access, BadFileIsNamedWithItsFaultAndWithoutItsKey) {
  const auto changed = [this](const std::string& from, const std::string& to) {
    return std::string{text}.replace(text.find(from), from.size(), to);
  };
  const auto key = text.substr(text.find("\"key\": \"") + 8, 16);
  const std::vector<std::pair<std::string, std::string>> faults{
      {"\n", "it is empty"},
      {"[]", "not a JSON object"},
      {std::string(60'000, '['), "not valid JSON"},
      {text.substr(0, text.find(key) + 30), "not valid JSON at line 6"},
      {changed("\"version\": 1", "\"version\": 2"), "format version 2"},
      {changed("\"version\": 1", "\"version\": 1e999"), "too large"},
      {changed("\"key\": \"", "\"key\": \"0"), "\"key\" is not 64 hex digits"},
      {changed("\"user\"", "\"name\""), "no \"user\""},
      {changed("\"head:8021\"", "8021"), "\"addresses\" is not a list"}};
  for (const auto& [saved, fault] : faults) {
    const auto path = scratch.write("bad.json", saved);
    EXPECT_THAT(
        [&] { read_access_file(path); },
        ThrowsMessage<UsageError>(AllOf(HasSubstr(path), HasSubstr(fault), Not(HasSubstr(key)))));
  }
}

TEST_F(Access, FolderGivesItsSocketAndThenTheAddressesOfItsFile) {
  const ClusterFlags flags{.dir = scratch.path()};
  EXPECT_THAT(dialled(flags), ElementsAre(socket));
  scratch.write("access.json", text);
  EXPECT_THAT(dialled(flags), ElementsAre(socket, "head:8021", "[::1]:8021"));
  EXPECT_EQ(locate_cluster(flags, ClusterRole::client).target.credentials->key, access.key);
  EXPECT_FALSE(locate_cluster(flags, ClusterRole::tasktracker).target.credentials);
}

TEST_F(Access, FlagsWinOverTheEnvironment) {
  ::setenv("MUSTER_ACCESS", scratch.write("copy.json", text).c_str(), 1);
  EXPECT_THAT(dialled({}), ElementsAre("head:8021", "[::1]:8021"));
  EXPECT_THAT(dialled({.address = "other:1"}), ElementsAre("other:1"));
  EXPECT_THAT(dialled({.dir = scratch.path()}), ElementsAre(socket));
  EXPECT_THAT([] { dialled({.address = "other"}); }, is_refused("--address: 'other' has no port"));
}

TEST(ClusterDirDeathTest, IsTheFirstThatIsSet) {
  const auto print_dirs = [] {
    ::clearenv();
    for (const char* name : {"HOME", "XDG_STATE_HOME", "MUSTER_DIR"}) {
      ::setenv(name, ("/"s + name).c_str(), 1);
      std::cerr << cluster_dir("").native() << ' ';
    }
    std::cerr << cluster_dir("/flag").native();
    std::_Exit(0);
  };
  EXPECT_EXIT(print_dirs(), testing::ExitedWithCode(0),
              StrEq("/HOME/.local/state/muster /XDG_STATE_HOME/muster /MUSTER_DIR /flag"));
}

class DaemonOptions : public Files {
 protected:
  void parse(const std::string& config, std::vector<const char*> flags = {}) {
    CommandLine command_line{{"daemon"}};
    command_line.option("--work-dir", "DIR", "?", [this](const auto& text) { work_dir = text; });
    command_line.option("--expiry", "D", "?",
                        [this](const auto& text) { expiry = parse_duration(text); });
    command_line.repeated_option("--label", "K=V", "?",
                                 [this](const auto& text) { labels.push_back(text); });
    command_line.flag("--detach", "?", detach);

    labels.clear();
    const auto path = scratch.write("daemon.toml", config);
    flags.insert(flags.begin(), {"daemon", "--config", path.c_str()});
    ASSERT_TRUE(command_line.parse(static_cast<int>(flags.size()), flags.data()));
  }

  std::string work_dir;
  Duration expiry{};
  std::vector<std::string> labels;
  bool detach = false;
};

TEST_F(DaemonOptions, ConfigFileIsReadHoweverItWasSaved) {
  const std::string config =
      "# n1\r\n\r\nWork_Dir = \"/a #1, b\" # here\r\nexpiry = 90\r\ndetach = true\r\n"
      "label = [\r\n  'gpu=0,1',\r\n  \"rack=7\",\r\n]";
  for (const auto& saved : {config, "\xef\xbb\xbf" + config, as_utf16(config)}) {
    parse(saved);
    EXPECT_EQ(std::exchange(work_dir, ""), "/a #1, b");
    EXPECT_EQ(std::exchange(expiry, 0s), 90s);
    EXPECT_TRUE(std::exchange(detach, false));
    EXPECT_THAT(labels, ElementsAre("gpu=0,1", "rack=7"));
  }
  parse("[label]\nrack = 7\n");
  EXPECT_THAT(labels, ElementsAre("rack=7"));
}

TEST_F(DaemonOptions, FlagsWin) {
  parse("expiry = 1\nlabel = 'a=1'\nwork-dir = '/w'\ndetach = true",
        {"--expiry", "2", "--expiry=3", "--label", "b=1,2", "--label", "[c]", "--detach=false"});
  EXPECT_EQ(expiry, 3s);
  EXPECT_THAT(labels, ElementsAre("b=1,2", "[c]"));
  EXPECT_EQ(work_dir, "/w");
  EXPECT_FALSE(detach);
}

TEST_F(DaemonOptions, AFaultIsNamedWithItsPlace) {
  std::string deep = "a";
  while (deep.size() < 32'000) deep += ".a";
  const std::vector<std::pair<std::string, std::string>> faults{
      {"\nexpirey = 1", "daemon.toml, line 2: unknown key 'expirey'"},
      {"\n\nexpiry = 'soon'", "daemon.toml, line 3: expiry: 'soon' is not a duration"},
      {"expiry = 30s", "daemon.toml, line 1: "},
      {"expiry = [1, 2]", "line 1: expiry takes one value"},
      {"work-dir = 'a'\nwork_dir = 'b'", "line 2: 'work-dir' is also set in line 1"},
      {"detach = 'maybe'", "'maybe' is not true or false"},
      {deep + " = 1", "line 1: expected a text"}};
  for (const auto& [config, fault] : faults) {
    EXPECT_THAT([&] { parse(config); }, is_refused(fault));
  }
  EXPECT_THAT([&] { parse("", {"--expirey", "1"}); }, is_refused("unknown option '--expirey'"));
  EXPECT_THAT([&] { parse("", {"start"}); }, is_refused("unexpected argument 'start'"));
  EXPECT_THAT([&] { parse("", {"--expiry"}); }, is_refused("--expiry needs a value"));
  EXPECT_THAT([&] { parse("", {"--work-dir", ""}); }, is_refused("--work-dir: the value is empty"));
  EXPECT_THAT([&] { parse("", {"--work-dir", "--detach"}); },
              is_refused("--work-dir needs a value"));
}

TEST_F(DaemonOptions, APasswordInTheWrongPlaceIsNotQuoted) {
  const std::vector<std::pair<std::vector<const char*>, std::string>> faults{
      {{"postgresql://ana:secret@db/"}, "unexpected argument 'postgresql:...'"},
      {{"password=secret"}, "unexpected argument 'password=...'"},
      {{"--stor=postgresql://ana:secret@db/"}, "unknown option '--stor=...'"},
      {{"--work-dir", "postgresql://ana:secret@db/"}, "--work-dir: it takes no URL"},
      {{"--expiry", "postgresql://db/?password=secret"}, "--expiry: it takes no URL"},
      {{"--config", "postgresql://ana:secret@db/"}, "--config: it takes no URL"}};
  for (const auto& fault : faults) {
    EXPECT_THAT([&] { parse("", fault.first); }, is_refused(fault.second));
  }
  parse("", {"--label", "repo=ssh://git@host/a"});
  EXPECT_THAT(labels, ElementsAre("repo=ssh://git@host/a"));
}

}  // namespace
}  // namespace muster
