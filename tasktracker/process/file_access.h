/// The daemon's way to a task's files, with the task's rights. For an admin's task an operation
/// runs in the daemon. For anyone else's it runs in a file helper, a process with that user's
/// rights, so no path or symbolic link of hers can lead the daemon to a file that she may not
/// have. A copyable value, for any thread. Its functions block.
///
/// An operation is a message with a `name`, a `Result` and a call operator that takes a
/// FileContext. attempts/file_helper.cpp lists them all.
#pragma once

#include <cstdint>
#include <exception>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include <muster/common/empty.h>
#include <muster/common/job_status.h>
#include <muster/ipc/binary_archive.h>

#include "common/os/file_io.h"

namespace muster::tasktracker {

struct FileContext {
  Descriptor file;  ///< Goes to the operation, and comes back as the operation left it.
  std::stop_token stop;
};

struct HelperRequest {
  std::string operation;
  std::string arguments;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(operation) & BOOST_NVP(arguments);
  }
};

/// A result or an exception, from another process. Also the first message of each process that the
/// spawner is asked for, which says whether it has started.
struct HelperReply {
  std::string result;
  std::string error;
  std::int32_t error_number = 0;
  std::optional<FaultOf> fault;

  static HelperReply of(const std::exception& error);
  /// Throws what it holds: an AttemptError, a std::system_error or a std::runtime_error.
  void check() const;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(result) & BOOST_NVP(error) & BOOST_NVP(error_number) & BOOST_NVP(fault);
  }
};

/// The error if that first message never comes.
inline constexpr const char* died_at_start =
    "cannot start the tasktracker's program with a user's rights; are its libraries readable?";

class FileHelpers {
 public:
  virtual ~FileHelpers() = default;
  /// Returns the operation's result, and throws what it throws.
  virtual std::string call(const HelperRequest& request, FileContext& context) = 0;
};

class FileAccess {
 public:
  /// With the daemon's own rights.
  FileAccess() = default;
  explicit FileAccess(std::shared_ptr<FileHelpers> helpers) : helpers_(std::move(helpers)) {}

  bool operator==(const FileAccess&) const = default;
  bool is_own() const { return !helpers_; }

  template <class Operation>
  auto run(const Operation& operation, FileContext context = {}) const {
    return run_in(context, operation);
  }

  /// Returns the descriptor that the operation leaves in its context.
  template <class Operation>
  Descriptor run_for_file(const Operation& operation, FileContext context = {}) const {
    run_in(context, operation);
    return std::move(context.file);
  }

  /// Opens a regular file for reading. Throws std::runtime_error.
  Descriptor open(const std::string& path) const;
  /// Removes each as remove_attempt_file() does. What cannot be removed stays.
  void remove(std::vector<std::string> paths) const noexcept;

 private:
  template <class Operation>
  auto run_in(FileContext& context, const Operation& operation) const {
    if (!helpers_) return operation(context);
    return ipc::from_binary<typename Operation::Result>(
        helpers_->call({Operation::name, ipc::to_binary(operation)}, context));
  }

  std::shared_ptr<FileHelpers> helpers_;
};

struct OpenFile {
  static constexpr const char* name = "open";
  using Result = Empty;

  std::string path;

  Result operator()(FileContext& context) const;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(path);
  }
};

struct RemoveFiles {
  static constexpr const char* name = "remove";
  using Result = Empty;

  std::vector<std::string> paths;

  Result operator()(FileContext& context) const;

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    ar& BOOST_NVP(paths);
  }
};

}  // namespace muster::tasktracker
