/// The tasktracker's side of shipping, with no daemon: the cache, archives, collecting, and the
/// sandbox that joins them.
#include <atomic>
#include <future>
#include <latch>
#include <map>
#include <thread>

#include <archive.h>
#include <archive_entry.h>
#include <gmock/gmock.h>
#include <sys/stat.h>

#include "common/command/command_template.h"
#include "common/job/collected_files.h"
#include "common/os/file_io.h"
#include "tasktracker/shipping/collect.h"
#include "tasktracker/shipping/interruption.h"
#include "tasktracker/shipping/sandbox.h"
#include "tasktracker/shipping/unpack.h"
#include "tests/e2e/support/scratch.h"

namespace muster::tasktracker {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Pair;
using testing::ThrowsMessage;

using Contents = std::map<std::string, std::string>;

auto refused_with(const std::string& text) {
  return ThrowsMessage<std::runtime_error>(HasSubstr(text));
}

/// Feeds the reader a byte at a time. A folder's name gets a slash.
Contents read_collected(std::string_view stream) {
  Contents files;
  std::string* open = nullptr;
  CollectedReader reader{
      {[&](const CollectedFile& file) { open = &files[file.name + (file.folder ? "/" : "")]; },
       [&](std::string_view bytes) { *open += bytes; }, [&] { open = nullptr; }}};
  for (const char& byte : stream) reader.add({&byte, 1});
  reader.finish();
  return files;
}

std::string one_collected_file() {
  std::string stream;
  CollectedWriter writer{[&stream](std::string_view bytes) { stream += bytes; }};
  writer.begin({.name = "ab/c", .size = 2});
  writer.add("hi");
  writer.end();
  return stream;
}

TEST(CollectedFiles, TheBytesAreAsDocumented) {
  const std::string body{"\x01\0\xa4\x01\x04\0\0\0\x02\0\0\0\0\0\0\0ab/chi", 22};
  Sha256 hash;
  hash.add(body);
  EXPECT_EQ(one_collected_file(), body + hash.finish());
  EXPECT_THAT(read_collected(one_collected_file()), ElementsAre(Pair("ab/c", "hi")));
}

TEST(CollectedFiles, AnyChangedByteAndAnyCutIsNoticed) {
  const std::string whole = one_collected_file();
  for (std::size_t index = 0; index < whole.size(); ++index) {
    std::string changed = whole;
    changed[index] ^= 1;
    EXPECT_THROW(read_collected(changed), std::runtime_error) << index;
    if (index == 0) continue;
    EXPECT_THAT([&] { read_collected(whole.substr(0, index)); }, refused_with("cut short"));
  }
}

TEST(CollectedFiles, ANameThatLeavesTheFolderIsRefused) {
  std::string stream = one_collected_file();
  stream.replace(stream.find("ab/c"), 4, "../c");
  EXPECT_THAT([&] { read_collected(stream); }, refused_with("points outside"));
}

class Cache : public testing::Test {
 protected:
  ShippedFile ship(const std::string& bytes, const std::string& name = "file") {
    Sha256 hash;
    hash.add(bytes);
    ShippedFile file{name, hash.finish(), bytes.size()};
    stored[file.sha256] = bytes;
    return file;
  }

  bool holds(const ShippedFile& file) const { return root.has("cache/" + file.sha256); }

  const e2e::Scratch root;
  Contents stored;
  std::atomic<int> fetches = 0;
  std::function<void()> on_fetch = [] {};
  FileCache cache{root / "cache", 10,
                  [this](const std::string& sha256, std::uint64_t offset, const std::stop_token&) {
                    if (offset == 0) ++fetches;
                    on_fetch();
                    return stored.at(sha256).substr(offset, 3);
                  }};
};

TEST_F(Cache, ManyAtOnceShareOneFetch) {
  const ShippedFile file = ship("abcdefg");
  constexpr int tasks = 8;
  std::latch asking{tasks};
  on_fetch = [&asking] { asking.wait(); };
  std::vector<std::future<std::string>> copies(tasks);
  for (auto& copy : copies) {
    copy = std::async(std::launch::async, [&] {
      asking.count_down();
      return read_file(*cache.get(file, {}));
    });
  }
  for (auto& copy : copies) EXPECT_EQ(copy.get(), "abcdefg");
  EXPECT_EQ(fetches, 1);
}

TEST_F(Cache, PastItsLimitTheLeastRecentlyUsedGoes) {
  const ShippedFile a = ship("aaaa");
  const ShippedFile b = ship("bbbb");
  const ShippedFile c = ship("cccc");
  for (const ShippedFile& file : {a, b, a, c}) cache.get(file, {});
  EXPECT_TRUE(holds(a));
  EXPECT_FALSE(holds(b));
  EXPECT_TRUE(holds(c));
  EXPECT_EQ(fetches, 3);
}

TEST_F(Cache, AFileInUseStaysEvenPastTheLimit) {
  const ShippedFile large = ship("more than ten bytes");
  FileCache::Lease lease = cache.get(large, {});
  cache.get(ship("other"), {});
  cache.get(large, {});
  EXPECT_TRUE(holds(large));
  lease.reset();
  EXPECT_TRUE(fs::is_empty(root / "cache"));
}

TEST_F(Cache, WrongBytesAreRefusedAndTakeNoRoom) {
  const ShippedFile file = ship("0123456789");
  for (const char* wrong : {"012345678!", "01234", "0123456789+"}) {
    stored[file.sha256] = wrong;
    EXPECT_THAT([&] { cache.get(file, {}); }, refused_with("SHA-256"));
    EXPECT_TRUE(fs::is_empty(root / "cache"));
  }
  const ShippedFile other = ship("ten bytes!");
  cache.get(other, {});
  EXPECT_TRUE(holds(other));
}

TEST_F(Cache, AStoppedFetchLeavesTheFileToTheNextTask) {
  const ShippedFile file = ship("abcdefg");
  std::stop_source stop;
  on_fetch = [&stop] { stop.request_stop(); };
  EXPECT_THROW(cache.get(file, stop.get_token()), Interrupted);
  EXPECT_EQ(read_file(*cache.get(file, {})), "abcdefg");
}

class Sandboxes : public Cache {
 protected:
  AttemptResult result_after(AttemptResult result, std::vector<std::string> globs) {
    Sandbox sandbox{cache, {.file_prefix = root / "1", .collect = std::move(globs)}};
    EXPECT_FALSE(sandbox.fill({}));
    root.write("1.sandbox/log", "so far");
    AttemptEvent end{.result = std::move(result)};
    sandbox.close(end, {});
    return end.result.value_or(AttemptResult{});
  }
};

TEST_F(Sandboxes, ATaskSpoilsNeitherACopiedNorALinkedFileForTheNext) {
  const SandboxPlan plan{root / "1", {ship("one", "in/copy")}, {ship("two", "link")}};
  for (int run = 0; run < 2; ++run) {
    Sandbox sandbox{cache, plan};
    ASSERT_FALSE(sandbox.fill({}));
    EXPECT_EQ(root.read("1.sandbox/in/copy"), "one");
    EXPECT_EQ(root.read("1.sandbox/link"), "two");
    fs::permissions(root / "1.sandbox/link", fs::perms::owner_all);
    root.write("1.sandbox/link", "bad");
    root.write("1.sandbox/in/copy", "bad");
    fs::permissions(root / "1.sandbox/link", fs::perms::owner_read);
    AttemptEvent end{.result = AttemptResult{}};
    sandbox.close(end, {});
  }
  EXPECT_EQ(fetches, 3);
}

TEST_F(Sandboxes, OneThatWasMadeReadOnlyIsRemovedButNotWhatItLinksTo) {
  Sandbox sandbox{cache, {root / "1"}};
  ASSERT_FALSE(sandbox.fill({}));
  root.write("1.sandbox/a/b/c", "");
  root.write("outside/kept", "");
  fs::create_symlink(root / "outside", root / "1.sandbox/link");
  for (const char* name : {"1.sandbox/a/b", "1.sandbox/a", "1.sandbox"}) {
    fs::permissions(root / name, fs::perms::none);
  }
  AttemptEvent end{.result = AttemptResult{}};
  sandbox.close(end, {});
  EXPECT_FALSE(root.has("1.sandbox"));
  EXPECT_TRUE(root.has("outside/kept"));
}

TEST_F(Sandboxes, AMissingFileFailsATaskThatExitedWithZero) {
  const AttemptResult result = result_after({AttemptState::succeeded, 0}, {"out.txt", "log"});
  EXPECT_EQ(result.state, AttemptState::failed);
  EXPECT_THAT(result.error, HasSubstr("'out.txt'"));
}

TEST_F(Sandboxes, ATaskThatFailedKeepsItsCauseAndWhatItWrote) {
  const AttemptResult result = result_after({AttemptState::failed, 3}, {"out.txt", "log"});
  EXPECT_EQ(result.exit_code, 3);
  EXPECT_EQ(result.error, "");
  EXPECT_THAT(read_collected(result.collected.data), ElementsAre(Pair("log", "so far")));
}

class Collecting : public testing::Test {
 protected:
  Contents take(const std::vector<std::string>& globs) {
    std::string stream;
    CollectedWriter writer{[&stream](std::string_view bytes) { stream += bytes; }};
    problem = collect(root / "box", globs, writer, {});
    return read_collected(stream);
  }

  const e2e::Scratch root;
  std::string problem;
};

TEST_F(Collecting, GlobsMatchAsInAShellAndAFolderIsTakenWhole) {
  for (const char* name : {"a.txt", ".b.txt", "c.log", "out/.d", "x/e.csv"}) {
    root.write(std::string{"box/"} + name, name);
  }
  fs::create_directory(root / "box/out/empty");
  fs::create_symlink("../c.log", root / "box/out/link");
  EXPECT_THAT(
      take({"*.txt", "a.*", "out", "*/?.csv"}),
      ElementsAre(Pair("a.txt", "a.txt"), Pair("out/", ""), Pair("out/.d", "out/.d"),
                  Pair("out/empty/", ""), Pair("out/link", "c.log"), Pair("x/e.csv", "x/e.csv")));
  EXPECT_EQ(problem, "");
}

TEST_F(Collecting, AnItemIsTextAndNoPattern) {
  for (const char* name : {"box/[a]*.gz", "box/ab.gz"}) root.write(name, "");
  const CommandTemplate command{{.command = {"gzip"}, .collect = {"{}.g?"}}, {.items = 1}};
  EXPECT_THAT(take(command.expand(1, {"./[a]*"}).collect), ElementsAre(Pair("[a]*.gz", "")));
}

TEST_F(Collecting, NothingOutsideIsRead) {
  root.write("outside/secret", "secret");
  fs::create_directory(root / "box");
  fs::create_symlink("../outside", root / "box/folder");
  fs::create_symlink(root / "outside/secret", root / "box/file");
  for (const std::string glob : {"file", "folder", "folder/*", "*/secret", "../outside/secret"}) {
    EXPECT_THAT(take({glob}), IsEmpty());
    EXPECT_THAT(problem, HasSubstr(glob));
  }
  fs::remove_all(root / "box");
  fs::create_symlink("outside", root / "box");
  EXPECT_THAT(take({"*"}), IsEmpty());
}

TEST_F(Collecting, ALoopOrAPipeIsNamedAndHangsNothing) {
  root.write("box/out/a", "a");
  fs::create_symlink(".", root / "box/out/loop");
  ASSERT_EQ(::mkfifo((root / "box/pipe").c_str(), 0600), 0);
  EXPECT_THAT(take({"out"}), ElementsAre(Pair("out/", ""), Pair("out/a", "a")));
  EXPECT_THAT(problem, HasSubstr("'out/loop'"));
  EXPECT_THAT(take({"pipe"}), IsEmpty());
  EXPECT_THAT(problem, HasSubstr("'pipe'"));
}

class Archives : public Cache {
 protected:
  enum Kind : std::uint8_t { file, folder, soft_link, hard_link, pipe };
  struct Entry {
    Kind kind = file;
    std::string name;
    std::string text;  ///< The contents, or a link's target.
  };

  /// The name's ending picks the format.
  std::string pack(const std::vector<Entry>& entries, const std::string& name = "a.tar") const {
    constexpr std::array<unsigned, 5> types{AE_IFREG, AE_IFDIR, AE_IFLNK, AE_IFREG, AE_IFIFO};
    std::string path = root / name;
    archive* writer = ::archive_write_new();
    ::archive_write_set_format_filter_by_ext(writer, path.c_str());
    EXPECT_EQ(::archive_write_open_filename(writer, path.c_str()), ARCHIVE_OK);
    for (const auto& [kind, entry_name, text] : entries) {
      archive_entry* entry = ::archive_entry_new();
      ::archive_entry_set_pathname(entry, entry_name.c_str());
      ::archive_entry_set_filetype(entry, types.at(kind));
      ::archive_entry_set_perm(entry, 04755);
      ::archive_entry_set_size(entry, kind == file ? std::ssize(text) : 0);
      if (kind == soft_link) ::archive_entry_set_symlink(entry, text.c_str());
      if (kind == hard_link) ::archive_entry_set_hardlink(entry, text.c_str());
      EXPECT_EQ(::archive_write_header(writer, entry), ARCHIVE_OK);
      if (kind == file) ::archive_write_data(writer, text.data(), text.size());
      ::archive_entry_free(entry);
    }
    ::archive_write_free(writer);
    return path;
  }

  void open(const std::string& path) const {
    fs::remove_all(root / "to");
    unpack(open_file(path, O_RDONLY).get(), root / "to", {});
  }
};

TEST_F(Archives, EachFormatGivesTheSameFiles) {
  for (const char* name : {"a.tar", "a.tar.gz", "a.zip"}) {
    open(pack({{folder, "./empty/"}, {file, "./bin/run", "x"}, {soft_link, "lib/l", "../bin/run"}},
              name));
    EXPECT_TRUE(fs::is_directory(root / "to/empty")) << name;
    EXPECT_EQ(root.read("to/lib/l"), "x") << name;
    const fs::perms mode = fs::status(root / "to/bin/run").permissions();
    EXPECT_EQ(mode & (fs::perms::owner_exec | fs::perms::set_uid), fs::perms::owner_exec) << name;
  }
}

TEST_F(Archives, TheLaterOfTwoEntriesCountsAndAHardLinkSharesIt) {
  open(pack({{file, "a", "old"}, {file, "a", "new"}, {hard_link, "b", "./a"}}));
  EXPECT_EQ(root.read("to/b"), "new");
}

TEST_F(Archives, WhatPointsOutsideIsRefusedAndTouchesNothing) {
  const std::string victim = root.write("outside/victim", "whole");
  const std::vector<std::vector<Entry>> hostile{
      {{file, "../outside/victim", "x"}},
      {{file, "a/../../outside/new", "x"}},
      {{file, victim, "x"}},
      {{hard_link, "a", "../outside/victim"}},
      {{hard_link, "a", victim}},
      {{soft_link, "a", "../outside"}, {file, "a/victim", "x"}},
      {{soft_link, "a", "../outside"}, {soft_link, "a/new", "victim"}},
      {{soft_link, "a", "../outside"}, {hard_link, "b", "a/victim"}},
      {{soft_link, "a", "../outside"}, {folder, "a/new"}},
      {{pipe, "a"}}};
  for (std::size_t index = 0; index < hostile.size(); ++index) {
    EXPECT_THROW(open(pack(hostile[index])), std::runtime_error) << index;
    EXPECT_EQ(root.read("outside/victim"), "whole") << index;
    EXPECT_EQ(fs::hard_link_count(victim), 1U) << index;
    EXPECT_FALSE(fs::exists(fs::symlink_status(root / "outside/new"))) << index;
  }
}

TEST_F(Archives, ALinkMayLeadAnywhereAndALaterEntryReplacesOnlyTheLink) {
  const std::string victim = root.write("outside/victim", "whole");
  open(pack({{soft_link, "a", victim},
             {hard_link, "b", "a"},
             {soft_link, "dangling", "../outside/new"},
             {file, "a", "x"}}));
  EXPECT_EQ(root.read("to/a"), "x");
  EXPECT_EQ(fs::read_symlink(root / "to/b"), victim);
  EXPECT_EQ(fs::read_symlink(root / "to/dangling"), "../outside/new");
  EXPECT_EQ(root.read("outside/victim"), "whole");
  EXPECT_EQ(fs::hard_link_count(victim), 1U);
}

TEST_F(Archives, NoLaterFileOrArchiveIsLaidThroughALink) {
  fs::create_directory(root / "outside");
  ShippedFile first = ship(read_file(pack({{soft_link, "folder", root / "outside"},
                                           {soft_link, "dangling", root / "outside/new"}})),
                           "p");
  first.archive = true;
  for (const char* name : {"p/folder/new", "p/folder/deep/new", "p/dangling", "p/dangling/new"}) {
    for (const bool archive : {false, true}) {
      ShippedFile second = first;
      second.name = name;
      second.archive = archive;
      Sandbox sandbox{cache, {root / "1", {first, second}}};
      EXPECT_THAT(sandbox.fill({}).value_or(AttemptResult{}).error, HasSubstr(name));
      EXPECT_TRUE(fs::is_empty(root / "outside")) << name;
      AttemptEvent end{.result = AttemptResult{}};
      sandbox.close(end, {});
    }
  }
}

TEST_F(Archives, AWrongGzipChecksumIsNoticed) {
  std::string bytes = read_file(pack({{file, "a", "text"}}, "a.tar.gz"));
  bytes[bytes.size() - 8] ^= 1;  // The trailer is the checksum and the length.
  EXPECT_THAT([&] { open(root.write("b.tar.gz", bytes)); }, refused_with("fails gzip's check"));
}

TEST_F(Archives, DamageIsNamed) {
  const std::string path = pack({{file, "a", std::string(5000, 'x')}});
  fs::resize_file(path, 2000);
  EXPECT_THAT([&] { open(path); }, refused_with("damaged"));
  EXPECT_THAT([&] { open(root.write("text", "plain text\n")); }, refused_with("no tar or zip"));
}

}  // namespace
}  // namespace muster::tasktracker
