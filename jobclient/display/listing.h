/// A list of messages on stdout: a table for people or, with `--json`, an array. For the main
/// thread.
#pragma once

#include <utility>
#include <vector>

#include <muster/ipc/json_archive.h>

#include "jobclient/display/table.h"

namespace muster::jobclient {

/// A `--json` array that is printed as it grows, with an element on each line. A message's JSON
/// form is that of the RPC library's JSON engine.
class JsonArray {
 public:
  explicit JsonArray(Console& console) : console_(console) {}

  template <class Message>
  void add(const Message& message) {
    console_.print(empty_ ? "[\n  " : ",\n  ");
    console_.print(ipc::to_json(message));
    empty_ = false;
  }

  void finish() { console_.print(empty_ ? "[]\n" : "\n]\n"); }

 private:
  Console& console_;
  bool empty_ = true;
};

class Listing {
 public:
  Listing(Console& console, bool json, std::vector<Column> columns)
      : json_(json), array_(console), table_(console, std::move(columns)) {}

  /// `make_row(message)` gives the table's cells.
  template <class Message, class MakeRow>
  void add(const std::vector<Message>& messages, const MakeRow& make_row) {
    for (const Message& message : messages) add_one(message, [&] { return make_row(message); });
  }

  template <class Message, class MakeRow>
  void add_one(const Message& message, const MakeRow& make_row) {
    json_ ? array_.add(message) : table_.add(make_row());
  }

  void finish() { json_ ? array_.finish() : table_.finish(); }

 private:
  bool json_;
  JsonArray array_;
  Table table_;
};

}  // namespace muster::jobclient
