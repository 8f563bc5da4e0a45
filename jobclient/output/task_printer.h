/// Prints one task's output. It remembers how far it has come in which attempt, so each byte is
/// printed once however often it is asked, also across a restart of the jobtracker. For the main
/// thread; the functions of job_output.h own it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <muster/client/job_client.h>

#include "jobclient/display/line_writer.h"
#include "jobclient/library/read_ahead.h"

namespace muster::jobclient {

/// One stream of the tasks, and the stream of ours that it goes to.
struct Route {
  Stream from = Stream::out;
  Stream to = Stream::out;
};

/// What to print of a job, and how. It outlives the printers that use it.
struct OutputPlan {
  JobClient& client;
  Console& console;
  JobId job{};
  std::vector<Route> routes;
  bool tag = false;   ///< Each line starts with its task's item and a tab.
  bool live = false;  ///< Print while tasks write, and not each task whole at its end.
  bool whole_lines = false;
  std::optional<std::uint32_t> attempt;  ///< None: the accepted one, else the latest.
  /// If set, a stream that goes to a path is read there, and this counts the tasks whose file could
  /// not be read to its end.
  std::uint64_t* unreadable_files = nullptr;
};

class TaskPrinter {
 public:
  TaskPrinter(const OutputPlan& plan, ReadAhead& reads, const TaskStatus& task);

  /// Tells `reads` what a new printer will ask for, to print a task that has ended.
  static void expect(const OutputPlan& plan, ReadAhead& reads, const TaskResult& result);

  /// Prints what is new, given the task as it is now. Returns whether there was anything.
  bool print_new(const TaskResult& result);
  /// Ends the task's output: writes out an unfinished line, and counts an unreadable file.
  void finish();

  TaskNumber task() const { return task_; }
  /// How many bytes of the present attempt have been printed.
  std::uint64_t printed() const;

 private:
  struct Cursor {
    Stream stream;
    LineWriter writer;
    std::uint64_t offset = 0;
    std::string unreadable;  ///< Why the last read of its file failed.
  };

  const AttemptStatus* choose_attempt(const TaskStatus& task) const;
  void change_attempt(const TaskStatus& task, const AttemptStatus& next);
  void fetch(Cursor& cursor, bool to_the_end);
  void report_unreadable(Cursor& cursor, const GetOutputReply& reply);

  const OutputPlan& plan_;
  ReadAhead& reads_;
  const TaskNumber task_;
  std::uint32_t attempt_ = 0;
  std::string tracker_;  ///< Of that attempt.
  std::vector<Cursor> cursors_;
};

}  // namespace muster::jobclient
