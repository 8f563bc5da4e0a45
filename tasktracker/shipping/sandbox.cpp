#include "tasktracker/shipping/sandbox.h"

#include <deque>

#include <fcntl.h>
#include <fmt/core.h>

#include "common/os/file_io.h"
#include "common/os/system_time.h"
#include "common/text/text.h"
#include "tasktracker/process/attempt_error.h"
#include "tasktracker/process/attempt_files.h"
#include "tasktracker/shipping/interruption.h"
#include "tasktracker/shipping/sandbox_operations.h"

namespace muster::tasktracker {
namespace {

constexpr std::uint64_t smallest_shared_file = 1 << 20;

}  // namespace

std::optional<AttemptResult> Sandbox::fill(const std::stop_token& stop) {
  try {
    plan_.access.run(MakeSandbox{plan_.file_prefix, plan_.lasting, plan_.stale});
    place_files(stop);
    filled_ = now().wall;
    return std::nullopt;
  } catch (const std::exception& error) {
    if (stop.stop_requested()) return AttemptResult{.state = AttemptState::killed};
    return AttemptResult{.state = AttemptState::failed,
                         .error = error.what(),
                         .command_started = false,
                         .fault = fault_of(error, FaultOf::machine)};
  }
}

void Sandbox::place_files(const std::stop_token& stop) {
  const std::size_t copies = plan_.files.size();
  const std::size_t count = copies + plan_.links.size();
  const auto file_at = [&](std::size_t at) -> const ShippedFile& {
    return at < copies ? plan_.files[at] : plan_.links[at - copies];
  };
  std::deque<std::future<FileCache::Lease>> ahead;
  for (std::size_t at = 0; at < count; ++at, ahead.pop_front()) {
    while (at + ahead.size() < count && ahead.size() < FileCache::most_early_fetches) {
      const ShippedFile& file = file_at(at + ahead.size());
      // Nothing is gained by a thread for the file that is needed now.
      ahead.push_back(ahead.empty()
                          ? std::async(std::launch::deferred,
                                       [this, &file, &stop] { return cache_.get(file, stop); })
                          : cache_.get_soon(file, stop));
    }
    place(file_at(at), plan_.read_only || at >= copies, std::move(ahead.front()), stop);
  }
}

void Sandbox::place(const ShippedFile& file, bool is_only_read,
                    std::future<FileCache::Lease> fetched, const std::stop_token& stop) {
  // The cache is closed to a task with other rights than the daemon's, and has no executable file.
  const bool is_worth_sharing = !file.executable && file.size >= smallest_shared_file;
  const bool as_link = is_only_read && plan_.access.is_own() && !file.archive &&
                       (!plan_.read_only || is_worth_sharing);
  // Programs treat a symbolic link differently: Python looks for modules beside its target.
  const bool is_hard = plan_.lasting || plan_.read_only;
  try {
    FileCache::Lease cached = fetched.get();
    Descriptor tree_lock = plan_.access.run_for_file(
        PlaceFile{plan_.file_prefix, file, as_link ? cached->native() : "", is_hard,
                  plan_.read_only && file.archive},
        {open_file(*cached, O_RDONLY), stop});
    if (as_link) linked_.push_back(std::move(cached));
    if (tree_lock) tree_locks_.push_back(std::move(tree_lock));
  } catch (const std::exception& error) {
    // A file that this disk has no room for may fit elsewhere. A bad archive is bad everywhere.
    const auto* system = dynamic_cast<const std::system_error*>(&error);
    const bool is_local = system != nullptr && system->code() != std::errc::file_exists;
    throw AttemptError(
        fault_of(error, is_local ? FaultOf::machine_for_task : FaultOf::task),
        fmt::format("cannot {} {}: {}", file.archive ? "unpack the archive" : "get the file",
                    quote(file.name), error.what()));
  }
}

/// Without its checkpoint, the task would start over again and again.
void Sandbox::check_requeue(AttemptResult& result) const {
  std::string file;
  try {
    FindOwnFile search{plan_.file_prefix, plan_.files, filled_.value()};
    search.shipped.insert(search.shipped.end(), plan_.links.begin(), plan_.links.end());
    file = plan_.access.run(search).file;
  } catch (const std::exception&) {
    return;  // What cannot be read is no checkpoint.
  }
  if (file.empty()) return;
  result.requeued = false;
  result.no_retry = true;
  result.state = AttemptState::failed;
  result.error = fmt::format(
      "it asked to run again, but a new sandbox would not have its file {}; keep that outside the "
      "sandbox, or remove it first",
      quote(file));
}

void Sandbox::close(AttemptEvent& end, const std::stop_token& stop) {
  AttemptResult& result = end.result.value();
  const bool ran_out =
      result.state == AttemptState::succeeded || result.state == AttemptState::failed;
  if (filled_ && result.requeued && ran_out) check_requeue(result);
  const bool succeeded = result.state == AttemptState::succeeded;
  if (filled_ && !plan_.collect.empty() && (succeeded || result.state == AttemptState::failed)) {
    std::string problem = pack(end, stop);
    // A task that failed has its own cause, which a missing file would only hide.
    if (succeeded && !problem.empty()) {
      result.state = stop.stop_requested() ? AttemptState::killed : AttemptState::failed;
      result.error = std::move(problem);
    }
  }
  plan_.access.remove({sandbox_folder(plan_.file_prefix)});
  linked_.clear();
  tree_locks_.clear();
}

std::string Sandbox::pack(AttemptEvent& end, const std::stop_token& stop) const {
  try {
    const auto [extent, problem] =
        plan_.access.run(CollectFiles{plan_.file_prefix, plan_.collect}, {.stop = stop});
    end.result.value().collected = {extent.size, extent.spooled() ? std::string{} : extent.head};
    if (extent.spooled()) end.output.push_back(extent);
    return problem;
  } catch (const std::exception& error) {
    plan_.access.remove({stream_file(plan_.file_prefix, Stream::collected)});
    return stop.stop_requested() ? std::string{Interrupted{}.what()} : error.what();
  }
}

}  // namespace muster::tasktracker
