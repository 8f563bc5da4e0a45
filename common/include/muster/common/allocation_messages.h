/// The messages of AllocationProtocol. An *allocation* is one job of a cluster manager, which runs
/// one tasktracker. A *queue* requests allocations of one kind while tasks wait.
#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <boost/describe/enum.hpp>

#include <muster/common/job_spec.h>
#include <muster/ipc/fields.h>

namespace muster {

struct QueueSpec {
  std::string manager = "slurm";
  std::vector<std::string> arguments;  ///< For the manager's submit command.
  std::uint32_t max = 10;              ///< Allocations at a time, waiting or running.
  std::optional<Duration> time_limit;  ///< By default what `arguments` say, else an hour.
  Duration idle_timeout = std::chrono::minutes{1};
  std::map<std::string, std::string> labels;
  std::map<std::string, std::uint64_t> resources;  ///< Counts that each tasktracker offers.
  std::string tasktracker;          ///< Its path on the nodes. By default, beside the jobtracker.
  std::string setup;                ///< Shell commands to run before it. Only admins see them.
  std::vector<std::string> shares;  ///< These three become the tasktracker's flags of those names.
  bool share_network = false;
  bool trust_users = false;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(manager) & BOOST_NVP(arguments) & BOOST_NVP(max) & BOOST_NVP(time_limit) &
        BOOST_NVP(idle_timeout) & BOOST_NVP(labels) & BOOST_NVP(resources) &
        BOOST_NVP(tasktracker) & BOOST_NVP(setup) & BOOST_NVP(shares) & BOOST_NVP(share_network) &
        BOOST_NVP(trust_users);
  }
};

struct AddQueueRequest {
  QueueSpec spec;
  std::string request_id;  ///< Random. A repeat with the same one gets the same queue.

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(spec) & BOOST_NVP(request_id);
  }
};

struct AddQueueReply {
  std::uint64_t id = 0;
  std::string warning;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(id) & BOOST_NVP(warning);
  }
};

struct RemoveQueueRequest {
  std::uint64_t id = 0;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(id);
  }
};

enum class AllocationState : std::uint8_t { pending, running, ending };
BOOST_DESCRIBE_ENUM(AllocationState, pending, running, ending)

struct AllocationStatus {
  std::string id;  ///< The manager's job id.
  AllocationState state = AllocationState::pending;
  std::string reason;  ///< Why it is pending, as the manager puts it.

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(id) & BOOST_NVP(state) & BOOST_NVP(reason);
  }
};

enum class QueueState : std::uint8_t { active, failing, removing };
BOOST_DESCRIBE_ENUM(QueueState, active, failing, removing)

struct QueueStatus {
  std::uint64_t id = 0;
  QueueState state = QueueState::active;
  QueueSpec spec;
  std::vector<AllocationStatus> allocations;
  std::string error;               ///< What has gone wrong last, in the manager's own words.
  std::optional<Resources> offer;  ///< The most that its tasktrackers have offered.

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(id) & BOOST_NVP(state) & BOOST_NVP(spec) & BOOST_NVP(allocations) &
        BOOST_NVP(error) & BOOST_NVP(offer);
  }
};

struct ListQueuesReply {
  std::vector<QueueStatus> queues;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(queues);
  }
};

}  // namespace muster
