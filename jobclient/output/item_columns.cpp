#include "jobclient/output/item_columns.h"

#include <set>
#include <utility>

#include "common/text/text.h"
#include "common/text/usage_error.h"

namespace muster::jobclient {
namespace {

bool are_groups(const std::vector<std::string>& fields) {
  for (std::size_t i = 0; i < fields.size(); ++i) {
    if (fields[i] != std::to_string(i + 1)) return false;
  }
  return true;
}

}  // namespace

std::optional<JsonValue> item_columns(const TaskResult& result,
                                      const std::vector<std::string>& fields) {
  if (fields.empty()) return std::nullopt;
  if (!are_groups(fields) && result.status.item.starts_with('{')) {
    try {
      std::vector<JsonValue> values = parse_json_values({"an item", result.status.item});
      if (values.size() == 1) return std::move(values.front());
    } catch (const UsageError&) {
      return std::nullopt;  // A JSON string that begins with a brace.
    }
  }
  if (result.values.size() != fields.size()) return std::nullopt;
  JsonValue object{.kind = JsonValue::Kind::object, .keys = fields};
  for (const std::string& value : result.values) {
    object.members.push_back({.kind = JsonValue::Kind::string, .text = value});
  }
  return object;
}

std::vector<std::string> distinct_headings(const std::vector<std::string>& names,
                                           const std::vector<std::string>& taken) {
  std::set<std::string> used;
  for (const std::string& name : taken) used.insert(lower_case(name));
  // A name that is free stays as it is, even if another would be changed into it.
  std::vector<bool> is_free;
  is_free.reserve(names.size());
  for (const std::string& name : names) is_free.push_back(used.insert(lower_case(name)).second);
  std::vector<std::string> headings = names;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (is_free[i]) continue;
    while (!used.insert(lower_case(headings[i])).second) headings[i].insert(0, "item.");
  }
  return headings;
}

}  // namespace muster::jobclient
