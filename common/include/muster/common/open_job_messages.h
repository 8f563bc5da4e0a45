/// The requests and replies of JobSubmissionProtocol by which an open job grows.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <muster/common/ids.h>
#include <muster/common/job_spec.h>
#include <muster/ipc/fields.h>

namespace muster {

/// Appends a task for each item, all or none. With no items, it only renews the job's lease.
struct AddItemsRequest {
  JobId job{};
  std::string add_key;      ///< The same job and key add once. Empty: each call adds.
  std::vector<Item> items;  ///< All of them, unless they were uploaded as `item_list`.
  ItemListId item_list{};

  /// What the items' values are, as in ArraySpec. The job's first items replace its `fields` by
  /// these, and later ones must have the same. None: they are the job's.
  std::optional<std::vector<std::string>> fields;
  bool close = false;   ///< These are the last. It is no error to close a job twice.
  std::string failure;  ///< With `close`: items are missing for this reason, so the job will fail.

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(job) & BOOST_NVP(add_key) & BOOST_NVP(items) & BOOST_NVP(item_list) &
        BOOST_NVP(fields) & BOOST_NVP(close) & BOOST_NVP(failure);
  }
};

struct AddItemsReply {
  TaskNumber first_task = 0;  ///< The others follow it.
  std::uint64_t tasks = 0;
  bool repeated = false;      ///< An earlier call had added them.
  std::uint64_t pending = 0;  ///< How many of the job's tasks have yet to start.

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(first_task) & BOOST_NVP(tasks) & BOOST_NVP(repeated) & BOOST_NVP(pending);
  }
};

/// What a client needs to make items for a job, and to check them.
struct JobTemplate {
  Program program;  ///< Without `env`, `stdin_data`, `script`, `files`, or fixed `task_env`.
  ArraySpec array;  ///< `items` counts those that it has now.

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(program) & BOOST_NVP(array);
  }
};

}  // namespace muster
