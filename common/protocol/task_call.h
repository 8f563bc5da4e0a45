/// The calls by which a task adds to its owner's open jobs, reads her input, or has itself stopped.
/// A task may have neither a key nor a network, so it gives them to its tasktracker, which passes
/// them on and vouches for the attempt.
#pragma once

#include <optional>
#include <string>

#include <muster/common/job_queries.h>
#include <muster/common/job_requests.h>
#include <muster/common/open_job_messages.h>

namespace muster {

/// One of these is set. Each is the request of that method of JobSubmissionProtocol.
struct TaskCall {
  std::optional<FindJobRequest> find_job;
  std::optional<JobRequest> get_job_template;
  std::optional<UploadItemsRequest> upload_items;
  std::optional<AddItemsRequest> add_items;
  std::optional<std::uint64_t> take_input;  ///< Or the offset of the InputPiece that it wants.
  std::optional<Duration> requeue;  ///< Or the grace with which it is to be stopped, and run again.

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(find_job) & BOOST_NVP(get_job_template) & BOOST_NVP(upload_items) &
        BOOST_NVP(add_items) & BOOST_NVP(take_input) & BOOST_NVP(requeue);
  }
};

struct TaskCallReply {
  std::optional<FindJobReply> find_job;
  std::optional<JobTemplate> get_job_template;
  std::optional<UploadItemsReply> upload_items;
  std::optional<AddItemsReply> add_items;
  std::optional<InputPiece> take_input;  ///< Not set if none came within a few seconds.

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(find_job) & BOOST_NVP(get_job_template) & BOOST_NVP(upload_items) &
        BOOST_NVP(add_items) & BOOST_NVP(take_input);
  }
};

/// From the task to its tasktracker.
struct UmbilicalCall {
  std::string token;
  TaskCall call;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(token) & BOOST_NVP(call);
  }
};

/// From there to the jobtracker, which refuses it unless that session holds the live attempt.
struct RelayedCall {
  StoreId store{};
  SessionId session{};
  LaunchId launch{};
  TaskCall call;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(store) & BOOST_NVP(session) & BOOST_NVP(launch) & BOOST_NVP(call);
  }
};

}  // namespace muster
