/// Hadoop Streaming's rules, one by one, on the engine alone.
#include <gmock/gmock.h>

#include <muster/ipc/proxy.h>

#include "common/os/file_io.h"
#include "common/os/sha256.h"
#include "common/text/usage_error.h"
#include "tasktracker/mapreduce/aggregator.h"
#include "tasktracker/mapreduce/lines.h"
#include "tasktracker/process/peer_address.h"
#include "tests/tasktracker/mapreduce/local_job.h"

namespace muster::mapreduce {
namespace {

using streaming::Properties;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

Parts parts_of(MapReduce program, const std::string& input, const std::string& path = "in") {
  LocalJob job{std::move(program)};
  job.add_split(input, path);
  return job.run();
}

Failure failure(MapReduce program, const std::string& input, const std::string& path = "in") {
  return LocalJob::failure_of([&] { parts_of(program, input, path); });
}

MapReduce map_only(std::string mapper, Properties properties = {}) {
  return {.mapper = std::move(mapper), .reducer = "NONE", .properties = std::move(properties)};
}

std::string numbered_lines(int count) {
  std::string lines;
  for (int number = 0; number < count; ++number)
    lines += std::to_string(1'000'000 + number) + "\t\n";
  return lines;
}

std::string sorted_by(const std::string& options, const std::string& input) {
  return parts_of({.properties = {{"mapred.output.key.comparator.class", "KeyFieldBasedComparator"},
                                  {"mapred.text.key.comparator.options", options},
                                  {"map.output.key.field.separator", ":"},
                                  {"mapred.textoutputformat.separator", ""}}},
                  input)
      .at(0);
}

std::vector<TaskNumber> missing_tasks(const Failure& failure) {
  std::vector<TaskNumber> tasks(failure.missing.size());
  std::ranges::transform(failure.missing, tasks.begin(), &MapOutput::task);
  return tasks;
}

TEST(StreamingSettings, ACommandIsCutAtSpacesAndQuotesGroup) {
  EXPECT_THAT(streaming::split_command(R"( tr  -s ' ' "\n" a'b "c'd '')").words,
              ElementsAre("tr", "-s", " ", "\\n", "ab \"cd", ""));
  EXPECT_EQ(streaming::split_command("cut -f1 | sort").shell_operator, "|");
  EXPECT_EQ(streaming::split_command("cut -d '|'").shell_operator, "");
  EXPECT_THROW(streaming::split_command("echo 'a"), UsageError);
}

TEST(StreamingSettings, TheLastSettingWinsUnderEitherName) {
  Properties properties;
  streaming::set_property(properties, "mapreduce.job.reduces", "3");
  streaming::set_property(properties, "mapred.reduce.tasks", "5");
  EXPECT_EQ(streaming::read_settings({.properties = properties}).reducers, 5U);
  EXPECT_EQ(streaming::environment_of(properties),
            (Properties{{"mapred_reduce_tasks", "5"}, {"mapreduce_job_reduces", "5"}}));
}

TEST(StreamingSettings, WhatIsBadIsRefusedByName) {
  const auto expect_refusal = [](const MapReduce& job, const char* words) {
    EXPECT_THAT([&job] { streaming::read_settings(job); },
                ThrowsMessage<UsageError>(HasSubstr(words)));
  };
  expect_refusal({.properties = {{"io.sort.mb", "0"}}}, "io.sort.mb");
  expect_refusal({.properties = {{"mapred.output.compress", "maybe"}}}, "'maybe'");
  expect_refusal({.properties = {{"stream.map.output", "typedbytes"}}}, "'typedbytes'");
  expect_refusal({.properties = {{streaming::property::partitioner, "com.a.Mine"}}}, "com.a.Mine");
  expect_refusal({.mapper = "org.apache.hadoop.mapred.lib.RegexMapper"}, "RegexMapper");
  for (const char* options : {"-k0", "-k1.0", "k1", "-x", "-k1,", "-k99999999999"}) {
    EXPECT_THROW(streaming::parse_key_options(options), UsageError) << options;
  }
}

TEST(Lines, AnEndingMayBeCutAnywhere) {
  const std::string bytes = "a\r\n\r\rb\n\nc\rd";
  for (std::size_t step = 1; step <= bytes.size(); ++step) {
    LineBuffer buffer{"it"};
    std::vector<std::string> lines;
    for (std::size_t done = 0, count = 1; count > 0; done += count) {
      count = bytes.copy(buffer.room().data(), step, done);
      for_each_line(buffer.take_lines(count), [&](auto line) { lines.emplace_back(line); });
    }
    EXPECT_THAT(lines, ElementsAre("a", "", "", "b", "", "c", "d")) << step;
  }
}

TEST(Lines, OneThatNeverEndsIsRefused) {
  EXPECT_THAT(failure(map_only("head -c 70000000 /dev/zero"), "").error,
              HasSubstr("has a line of more than 64MiB"));
}

TEST(MapInput, AByteOrderMarkIsDroppedOnlyAtTheStartOfAFile) {
  LocalJob job{map_only("cat", {{"stream.map.input.ignoreKey", "false"}})};
  job.add_split("\xef\xbb\xbfx\r\ny\n");
  job.add_split("\xef\xbb\xbfz", "in", 8);
  job.add_split("\xef\xbb\xbf");
  EXPECT_THAT(job.run(), ElementsAre("0\tx\n6\ty\n", "8\t\xef\xbb\xbfz\n", ""));
}

TEST(MapInput, OnASharedFileSystemItsRangeIsRead) {
  LocalJob job{map_only("cat")};
  job.splits = {{job.folder.write("shared", "a\nb\nc\n"), 2, 2}};
  EXPECT_THAT(job.run(), ElementsAre("b\t\n"));
  job.splits.front().length = 20;
  EXPECT_THAT(LocalJob::failure_of([&] { job.run(); }).error,
              HasSubstr("shared has become shorter"));
}

TEST(MapInput, KeyValueLinesAreCutAtTheirOwnSeparator) {
  EXPECT_THAT(
      parts_of(map_only("tr '\\t' +", {{"mapred.input.format.class", "KeyValueTextInputFormat"},
                                       {"key.value.separator.in.input.line", "="}}),
               "a=b=c\nd\n"),
      ElementsAre("a+b=c\t\nd+\t\n"));
}

TEST(Compression, WhatIsWrittenIsReadAndDamageIsAnError) {
  const std::string text = numbered_lines(40'000);
  for (const auto& [codec, path] : {std::pair{"GzipCodec", "in.gz"},
                                    {"BZip2Codec", "in.bz2"},
                                    {"DefaultCodec", "in.deflate"}}) {
    const Properties compress{{"mapred.output.compress", "true"},
                              {"mapred.output.compression.codec", codec}};
    std::string packed = parts_of(map_only("", compress), text).at(0);
    EXPECT_TRUE(parts_of(map_only(""), packed + packed, path).at(0) == text + text) << codec;
    const auto is_damaged = HasSubstr(std::string{path} + " is damaged");
    EXPECT_THAT(failure(map_only(""), packed.substr(0, packed.size() - 1), path).error, is_damaged);
    EXPECT_THAT(failure(map_only(""), "", path).error, is_damaged);
    packed[packed.size() - 3] ^= 1;
    EXPECT_THAT(failure(map_only(""), packed, path).error, is_damaged);
  }
}

TEST(Compression, GzipItselfReadsAPartAndALazyEmptyOneHasNoBytes) {
  Properties properties{
      {"mapred.output.compress", "true"},
      {"mapred.output.compression.codec", "org.apache.hadoop.io.compress.GzipCodec"},
      {streaming::property::lazy_output, "true"}};
  EXPECT_THAT(parts_of(map_only("", properties), ""), ElementsAre(""));
  const std::string packed = parts_of(map_only("", properties), "a\tb\n").at(0);
  LocalJob job{map_only("gzip -dc packed.gz")};
  job.folder.write("packed.gz", packed);
  job.add_split("");
  EXPECT_THAT(job.run(), ElementsAre("a\tb\n"));
}

TEST(Commands, TheKeyEndsAtTheNthSeparator) {
  EXPECT_THAT(parts_of(map_only("cat", {{"stream.map.output.field.separator", "::"},
                                        {"stream.num.map.output.key.fields", "2"}}),
                       "a::b::c::d\na::b\n"),
              ElementsAre("a::b\tc::d\na::b\t\n"));
  EXPECT_THAT(parts_of({.reducer = "cat",
                        .properties = {{"stream.reduce.input", "keyonlytext"},
                                       {"stream.reduce.output", "keyonlytext"}}},
                       "b\t1\na\t2\n"),
              ElementsAre("a\nb\n"));
}

TEST(Commands, OneThatWritesMuchBeforeItReadsDoesNotDeadlock) {
  const std::string part =
      parts_of(map_only("sh -c 'seq 200000; seq 50000 >&2; wc -l'"), numbered_lines(100'000)).at(0);
  EXPECT_TRUE(part.ends_with("\n200000\t\n100000\t\n"));
}

TEST(Commands, OneThatExitsEarlyWithZeroSucceeds) {
  EXPECT_THAT(parts_of(map_only("head -1"), numbered_lines(100'000)), ElementsAre("1000000\t\n"));
}

TEST(Commands, AFailureNamesTheCommandAndGivesAHint) {
  const Failure grep = failure(map_only("grep x"), "a\n");
  EXPECT_EQ(grep.exit_code, 1);
  EXPECT_THAT(grep.error, AllOf(HasSubstr("the mapper 'grep x'"), HasSubstr("no line matches")));
  EXPECT_THAT(failure(map_only("cat | sort"), "a\n").error, HasSubstr("no shell"));
  EXPECT_EQ(failure({.reducer = "sh -c 'kill -KILL $$'"}, "a\n").signal, "SIGKILL");
  EXPECT_THAT(failure(map_only("no-such-mapper"), "").error, HasSubstr("no-such-mapper"));
  EXPECT_THAT(parts_of(map_only("grep x", {{"stream.non.zero.exit.is.failure", "false"}}), "a\n"),
              ElementsAre(""));
}

TEST(Commands, SilencePastTheTimeoutFails) {
  EXPECT_THAT(failure(map_only("sleep 100", {{"mapred.task.timeout", "50"}}), "a\n").error,
              HasSubstr("wrote nothing for 50ms"));
}

TEST(Commands, AScriptInTheSandboxRunsWithTheJobsEnvironmentAndReports) {
  LocalJob job{map_only("cat", {{"my.own-thing", "x"}})};
  job.order.env = {"WORDS=a b"};
  job.folder.write("cat", R"(#!/bin/sh
echo $my_own_thing $WORDS $map_input_file $mapreduce_task_ismap $mapred_task_id
printf 'one\nreporter:counter:G,N,2\nreporter:status:busy\nreporter:counter:bad\n' >&2
printf 'reporter:counter:G,N,3' >&2
)");
  job.add_split("", "/data/in");
  EXPECT_THAT(job.run(),
              ElementsAre("x a b /data/in true attempt_000000000000_0007_m_000000_0\t\n"));
  EXPECT_EQ(job.counters.at("G/N"), 5);
  EXPECT_EQ(job.status, "busy");
  EXPECT_EQ(job.log, "one\nreporter:counter:bad\n");
}

TEST(Commands, APropertyInTheEnvironmentIsCutToTheLimitThatIsSet) {
  const Properties properties{{"long", "abcdef"}, {"stream.jobconf.truncate.limit", "4"}};
  EXPECT_THAT(parts_of(map_only("printenv long", properties), ""), ElementsAre("abcd\t\n"));
}

TEST(RecordDelimiter, IsFoundWhereverTheBytesAreCut) {
  const std::string_view bytes = "a\naab\raaaaacaaa";
  for (std::size_t step = 1; step <= bytes.size(); ++step) {
    LineBuffer buffer{"in", "aa"};
    std::vector<std::string> records;
    for (std::size_t at = 0; at < bytes.size() + step; at += step) {
      const std::string_view piece = bytes.substr(std::min(at, bytes.size()), step);
      put(buffer.room().data(), piece);
      for_each_delimited(buffer.take_lines(piece.size()), "aa",
                         [&](std::string_view record) { records.emplace_back(record); });
    }
    EXPECT_THAT(records, ElementsAre("a\n", "b\r", "", "ac", "a")) << step;
  }
}

TEST(RecordDelimiter, GivesOffsetsAsKeysAndNoMapperActsAsCat) {
  Properties properties{{"textinputformat.record.delimiter", "||"}};
  for (const char* mapper : {"", "cat"}) {
    EXPECT_THAT(parts_of(map_only(mapper, properties), "a\nb||c||"),
                ElementsAre("a\t\nb\t\nc\t\n"));
  }
  properties["stream.map.input.ignoreKey"] = "false";
  EXPECT_THAT(parts_of(map_only("cat", properties), "ab||c"), ElementsAre("0\tab\n4\tc\n"));
}

TEST(Commands, AReducerWithNoInputContributesNothing) {
  EXPECT_THAT(parts_of({.reducer = "echo x"}, ""), ElementsAre(""));
}

TEST(Commands, ACombinersOutputIsSortedAgain) {
  LocalJob job{{.combiner = "sh -c 'uniq | tac'"}};
  job.add_split("b\na\nb\nc\n");
  EXPECT_THAT(job.run(), ElementsAre("a\t\nb\t\nc\t\n"));
  EXPECT_EQ(job.counter("Combine input records"), 4);
  EXPECT_EQ(job.counter("Combine output records"), 3);
  EXPECT_EQ(job.counter("Reduce input groups"), 3);
}

TEST(Keys, NumbersOfAnyLengthSortByValueAndEqualOnesKeepTheirBytes) {
  const std::string huge = "1" + std::string(600, '0');
  const std::string large(300, '9');
  EXPECT_EQ(sorted_by("-n", huge + "\n010\n-1.5\n" + large + "\n10.0\n-0\n9.99\n-1.25\nx\n-20\n"),
            "-20\n-1.5\n-1.25\n-0\nx\n9.99\n010\n10.0\n" + large + "\n" + huge + "\n");
}

TEST(Keys, LoneFlagsApplyToRangesWithoutAnyAndAMissingFieldIsFirst) {
  EXPECT_EQ(sorted_by("-rn -k1,1 -k2,2n", "1:9\n2:10\n2:9\n2\n"), "2\n2:9\n2:10\n1:9\n");
  EXPECT_EQ(sorted_by("-k1.3,1.4", "a:zb\nb:ya\n"), "b:ya\na:zb\n");
}

TEST(Keys, TheFieldPartitionerHashesItsRangesFromZero) {
  // 'a' is 97 and 'b' is 98.
  EXPECT_THAT(
      parts_of({.properties = {{streaming::property::partitioner, "KeyFieldBasedPartitioner"},
                               {"num.key.fields.for.partition", "1"},
                               {"map.output.key.field.separator", "."},
                               {"mapred.reduce.tasks", "3"}}},
               "b.1\na.2\na.1\n"),
      ElementsAre("", "a.1\t\na.2\t\n", "b.1\t\n"));
}

TEST(Aggregate, EachTypeSumsUpItsValues) {
  std::string input;
  for (const char* value : {"3", "10", "3", "-4"}) {
    for (const char* key :
         {"LongValueSum:a", "LongValueMax:b", "LongValueMin:c", "DoubleValueSum:d",
          "StringValueMax:e", "StringValueMin:f", "UniqValueCount:g"}) {
      input.append(key).append("\t").append(value).append("\n");
    }
  }
  input += "ValueHistogram:h\tx\nValueHistogram:h\ty\t5\nValueHistogram:h\tx\t2\n";
  EXPECT_THAT(
      parts_of({.reducer = "aggregate"}, input),
      ElementsAre("d\t12.0\nb\t10\nc\t-4\na\t12\ne\t3\nf\t-4\ng\t3\nh\t2\t3\t5\t5\t4.0\t1.0\n"));
  EXPECT_THAT(failure({.reducer = "aggregate"}, "Sum:a\t1\n").error, HasSubstr("'Sum:a'"));
  EXPECT_THAT(failure({.reducer = "aggregate"}, "LongValueSum:a\t1.5\n").error, HasSubstr("'1.5'"));
  EXPECT_EQ(format_like_java(1e7), "1.0E7");
  EXPECT_EQ(format_like_java(-0.000125), "-1.25E-4");
}

class Shuffle : public testing::Test {
 protected:
  /// Each output takes several chunks.
  void SetUp() override {
    for (int map = 0; map < 4; ++map) job.add_split(numbered_lines(60'000));
    job.run_maps();
  }
  Failure failed_reduce() {
    return LocalJob::failure_of([this] { job.run_reduces(); });
  }

  LocalJob job{{}};
};

TEST_F(Shuffle, OutputOfManyChunksArrivesWhole) {
  EXPECT_EQ(job.run_reduces().at(0).size(), 4 * numbered_lines(60'000).size());
  EXPECT_EQ(job.counter("Reduce input groups"), 60'000);
}

TEST_F(Shuffle, AllOfADeadPeersOutputIsMissingAtOnce) {
  const std::string address = job.server->addresses().front().to_string();
  job.server.reset();
  const Failure lost = failed_reduce();
  EXPECT_THAT(missing_tasks(lost), ElementsAre(2, 4));
  EXPECT_THAT(lost.error, HasSubstr(address));
}

TEST_F(Shuffle, OnlyDeletedOutputIsMissing) {
  for (const char* name : {"0.map", "3.map"}) std::filesystem::remove(job.folder / name);
  EXPECT_THAT(missing_tasks(failed_reduce()), ElementsAre(1, 4));
}

TEST_F(Shuffle, AChangedByteIsNoticed) {
  std::string bytes = job.folder.read("1.map");
  bytes[bytes.size() / 2] ^= 1;
  job.folder.write("1.map", bytes);
  const Failure damaged = failed_reduce();
  EXPECT_THAT(missing_tasks(damaged), ElementsAre(2));
  EXPECT_THAT(damaged.error, HasSubstr("checksum"));
}

TEST_F(Shuffle, AKeyOpensItsOwnJobsOutputOnlyAndUntilItIsReleased) {
  const JobId other{8};
  const std::string other_key(32, 'o');
  job.server->keep({other, other_key, 1}, LaunchId{500}, {job.folder / "0.map"});
  const auto get = [this](JobId caller, const std::string& key, std::uint64_t launch) {
    const ipc::Proxy<ShuffleProtocol> peer{
        job.service, ipc::Target{.addresses = job.server->addresses(),
                                 .credentials = {{shuffle_identity(caller), key}}}};
    return peer.call<&ShuffleProtocol::get_map_output>({LaunchId{launch}}).data.size();
  };
  EXPECT_THROW(get(LocalJob::id, other_key, 101), ipc::AccessDenied);
  EXPECT_THROW(get(other, other_key, 101), ipc::RemoteError);
  EXPECT_EQ(get(other, other_key, 500), shuffle_chunk_bytes);
  job.server->discard_job(other);
  EXPECT_THROW(get(other, other_key, 500), ipc::Error);
}

// A reduce may be of another release than its maps. Other bytes need another ShuffleProtocol.
TEST(MapOutput, HasTheSameBytesInEveryRelease) {
  LocalJob job{{.properties = {{"mapred.reduce.tasks", "2"},
                               {"mapred.output.key.comparator.class", "KeyFieldBasedComparator"},
                               {"mapred.text.key.comparator.options", "-k1,1nr -k2,2"},
                               {"map.output.key.field.separator", ":"}}}};
  job.add_split("10:b\tx\n-2.5:a\ty\n10:b\tx\n0\n7:c\tz\n");
  job.run_maps();
  Sha256 hash;
  hash.add(read_file(job.order.local.at(0).path));
  EXPECT_EQ(hash.finish(), "452fec7f7ca4f4ae02aefb1be89c09025af0e5c804bf5196cc085475f87770c1");
}

TEST(ShuffleAddress, IsLoopbackForAClusterThatHasNothingElse) {
  const auto socket = ipc::Address::unix_socket("/nowhere");
  const auto loopback = ipc::Address::tcp("127.0.0.1", 8021);
  const std::vector expected{ipc::Address::tcp("127.0.0.1", 0)};
  EXPECT_EQ(tasktracker::default_peer_addresses(socket, {socket}), expected);
  EXPECT_EQ(tasktracker::default_peer_addresses(loopback, {socket, loopback}), expected);
}

}  // namespace
}  // namespace muster::mapreduce
