#include "tests/e2e/sharing/lab.h"

#include <csignal>
#include <filesystem>
#include <sstream>

#include <fmt/core.h>
#include <sched.h>
#include <sys/mount.h>
#include <unistd.h>

namespace muster::e2e {
namespace {

namespace fs = std::filesystem;

std::string first_line_of(const Result& result) {
  std::ostringstream text;
  text << result;
  if (result.status != 0) throw std::runtime_error(text.str());
  return result.out.substr(0, result.out.find('\n'));
}

}  // namespace

void LabTest::make_accounts() {
  std::string passwd = "root:x:0:0::/root:/bin/sh\n";
  std::string group = "root:x:0:\nlab:x:61010:ana\n";
  for (const auto& [name, id] : {std::pair{"op", 61001}, std::pair{"ana", 61002},
                                 std::pair{"ben", 61003}, std::pair{"service", 961}}) {
    passwd += fmt::format("{0}:x:{1}:{1}::{2}:/bin/bash\n", name, id, home_of(name));
    group += fmt::format("{}:x:{}:\n", name, id);
    make_private_folder(home_of(name));
    ASSERT_EQ(::chown(home_of(name).c_str(), id, id), 0);
  }
  for (const auto& [file, text] : {std::pair{"passwd", passwd}, std::pair{"group", group}}) {
    const std::string copy = scratch.write(file, text);
    fs::permissions(copy, fs::perms{0644});
    ASSERT_EQ(::mount(copy.c_str(), (fs::path{"/etc"} / file).c_str(), nullptr, MS_BIND, nullptr),
              0);
  }
}

void LabTest::SetUp() {
  if (::geteuid() != 0 || ::unshare(CLONE_NEWNS) != 0) GTEST_SKIP() << "needs root";
  ASSERT_EQ(::mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr), 0);
  fs::permissions(scratch.path(), fs::perms{0755});
  make_accounts();
  // The build may lie in a home that others cannot enter.
  fs::create_directory(bin);
  ASSERT_EQ(::mount(MUSTER_BIN_DIR, bin.c_str(), nullptr, MS_BIND, nullptr), 0);
  first_line_of(run({"install", "-d", "-o", "op", "-g", "lab", "-m", "775", data}));

  start(login("op") + Words{"jobtracker", "--listen", "127.0.0.1:0", "--http", "off"});
  wait_until("the jobtracker serves", [this] { return as("op", {"trackers"}).status == 0; });
  for (const std::string name : {"ana", "ben"}) {
    write_as(name, home_of(name) + "/key.json", as("op", {"admin", "add-user", name}).out);
  }
}

void LabTest::TearDown() {
  // Killed outright, a root tasktracker would leave its folder in /var/tmp.
  for (Process* worker : workers_) {
    if (worker->running()) worker->stop(SIGTERM);
  }
  ClusterTest::TearDown();
  for (const std::string& mounted : Words{bin, "/etc/passwd", "/etc/group"}) {
    if (!IsSkipped()) ::umount2(mounted.c_str(), MNT_DETACH);
  }
}

Words LabTest::login(const std::string& account) const {
  const std::string home = home_of(account);
  const Words key = account == "op" ? Words{} : Words{"MUSTER_ACCESS=" + home + "/key.json"};
  return Words{"setpriv",       "--reuid", account, "--regid", account,
               "--init-groups", "env",     "-i",    "--chdir", home} +
         Words{"HOME=" + home, "USER=" + account, "PATH=" + bin + ":/usr/bin:/bin"} + key;
}

Result LabTest::as(const std::string& account, const Words& arguments) const {
  return run(login(account) + Words{"jobclient"} + arguments);
}

std::string LabTest::ask(const std::string& account, const Words& arguments) const {
  return first_line_of(as(account, arguments));
}

void LabTest::write_as(const std::string& account, const std::string& path,
                       const std::string& text) const {
  write_file_durably(path, text);
  first_line_of(run({"chown", account + ":", path}));
}

std::string LabTest::owner_of(const std::string& path) const {
  return first_line_of(run({"stat", "-c", "%U", path}));
}

Process& LabTest::start_worker(const Words& wrapper, const Words& flags) {
  const auto count = [this] { return lines_of(as("op", {"trackers"}).out).size(); };
  const std::size_t before = std::max<std::size_t>(count(), 1);  // The heading.
  const Words key = wrapper.empty() ? Words{"--access", cluster + "/tracker-access.json"} : Words{};
  Process& daemon = start(wrapper + Words{bin + "/tasktracker", "--cpus", "4"} + key + flags);
  workers_.push_back(&daemon);
  wait_until("the tasktracker serves", [&] {
    if (!daemon.running()) throw std::runtime_error(daemon.err());
    return count() > before;
  });
  return daemon;
}

}  // namespace muster::e2e
