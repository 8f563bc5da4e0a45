/// Finds the spares that are up to date while they wait, many at a time. They then need no slot and
/// no trip to a runner, which is most of what such a task would cost. Any that it does not find are
/// checked by their runner, as always. An Endpoint of its own, because users' file systems can be
/// slow. The AttemptSupervisor owns it; its functions only post work.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <muster/ipc/endpoint.h>

#include "tasktracker/core/effects.h"
#include "tasktracker/process/file_access.h"
#include "tasktracker/reuse/reuse_plan.h"

namespace muster::tasktracker {

/// An operation of process/file_access.h. It gives its thread a working folder of its own.
struct FindUpToDate {
  static constexpr const char* name = "find up to date";
  /// For each plan, its task's stdout if that is up to date and short enough for a result.
  using Result = std::vector<std::optional<std::string>>;

  std::string folder;
  std::vector<ReusePlan> plans;

  Result operator()(FileContext& context) const;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(folder) & BOOST_NVP(plans);
  }
};

class SpareChecker final : public ipc::Endpoint {
 public:
  using Results = std::vector<std::pair<AttemptId, AttemptResult>>;
  /// Called on the checker's thread.
  using Found = std::function<void(Results)>;

  SpareChecker(ipc::RpcService& service, Found found)
      : Endpoint(service, "spare-checker"), found_(std::move(found)) {}
  ~SpareChecker() override { stop(); }

  /// `ids` go with the operation's plans.
  void check(std::vector<AttemptId> ids, FindUpToDate operation, FileAccess access);

 private:
  Found found_;
};

}  // namespace muster::tasktracker
