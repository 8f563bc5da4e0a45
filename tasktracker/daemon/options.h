/// The tasktracker's own flags, and what it offers as a result of them. For `main`.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <muster/ipc/address.h>

#include "common/daemon/command_line.h"
#include "tasktracker/core/core.h"
#include "tasktracker/daemon/allotment.h"
#include "tasktracker/daemon/sharing_options.h"

namespace muster::tasktracker {

/// Each is empty, or has its default, where its flag was not given.
struct Options {
  std::filesystem::path access;
  std::string address;
  std::optional<ipc::Address> listen;
  std::vector<ipc::Address> advertise;
  std::string name;
  std::filesystem::path work_dir;
  std::uint64_t cache_size = std::uint64_t{10} << 30;
  std::optional<std::uint32_t> cpus;
  std::optional<std::uint64_t> memory;
  std::map<std::string, std::uint64_t> resources;
  Units units;
  std::map<std::string, std::string> labels;
  bool reserved = false;
  std::vector<std::string> pass_env;
  std::optional<Duration> idle_timeout;
  std::optional<Duration> time_limit;
  SharingOptions sharing;
};

/// A command line whose options fill `flags`.
CommandLine make_command_line(Options& flags);

/// What the flags leave open comes from `allotment`. Leaves the session and the seed to the caller.
CoreOptions core_options(const Options& flags, const Allotment& allotment, const std::string& host);

}  // namespace muster::tasktracker
