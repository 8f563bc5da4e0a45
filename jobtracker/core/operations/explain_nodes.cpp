#include "jobtracker/core/operations/explain_nodes.h"

#include <algorithm>

#include <fmt/format.h>

#include "common/text/text.h"
#include "common/text/units.h"
#include "jobtracker/core/operations/explain_refusal.h"

namespace muster::jobtracker {
namespace {

std::string some_names(std::vector<std::string> names) {
  constexpr std::size_t most_named = 5;
  const std::size_t rest = names.size() - std::min(names.size(), most_named);
  names.resize(names.size() - rest);
  return fmt::format("{}{}", fmt::join(names, ", "),
                     rest > 0 ? fmt::format(" and {} more", rest) : "");
}

}  // namespace

std::string unknown_tracker_name(const TrackerTable& trackers, const Shape& shape) {
  if (!shape.names_trackers()) return {};
  std::set<std::string_view> known;
  for (const auto& [name, tracker] : trackers.by_name())
    known.insert({name, tracker->record().info.host});
  for (const auto& [option, names] :
       {std::pair("on", &shape.on), std::pair("not-on", &shape.not_on)}) {
    for (const std::string& name : *names) {
      if (known.contains(name)) continue;
      return fmt::format("--{} names {}, and no tasktracker has that name", option, quote(name));
    }
  }
  return {};
}

std::string why_too_few_suit(const TrackerTable& trackers, const Shape& shape) {
  const TrackerPool& pool = trackers.pool();
  const std::size_t suited = pool.count_suited(shape);
  std::string detail = unknown_tracker_name(trackers, shape);
  if (detail.empty()) detail = why_equipped_refuses(pool, shape, /*also_for_one_user=*/true);
  if (suited > 0) {
    return fmt::format("it asks for {} nodes, and only {} it{}{}", shape.nodes,
                       plural(suited, "tasktracker suits", "tasktrackers suit"),
                       detail.empty() ? "" : "; ", detail);
  }
  if (!shape.names_trackers() || !detail.empty()) return detail;
  Shape anywhere = shape;
  anywhere.on = anywhere.not_on = {};
  if (pool.count_suited(anywhere) == 0) return {};
  return shape.on.empty() ? "--not-on rules out every tasktracker that suits it"
                          : "no tasktracker of its --on is there and has what it asks for";
}

std::string why_nodes_lack_room(const Shape& shape, std::uint32_t with_room) {
  if (with_room >= shape.nodes)
    return "the room for its nodes is kept for a task that is ahead of it";
  return fmt::format(
      "it waits for room on {} tasktrackers at once, and {} it; when it is its turn, what comes "
      "free is kept for it",
      shape.nodes, with_room == 0 ? "none has" : plural(with_room, "has", "have"));
}

const Tracker& node_to_mention(const TrackerTable& trackers, const AttemptRecord& attempt) {
  for (const NodeRecord& node : attempt.other_nodes) {
    if (!node.result && !trackers.at(node.session).link) return trackers.at(node.session);
  }
  return trackers.at(attempt.session);
}

std::string what_nodes_do(const Modules& core, const AttemptRecord& attempt) {
  std::vector<std::string> names;
  for (std::uint32_t rank = 0; rank <= attempt.other_nodes.size(); ++rank) {
    if (rank > 0 && attempt.other_nodes[rank - 1].result) continue;
    if (!attempt.started && !core.jobs.awaits_node(attempt.launch, rank)) continue;
    names.push_back(rank == 0 ? attempt.tracker : attempt.other_nodes[rank - 1].tracker);
  }
  if (!attempt.started)
    return fmt::format("it has its nodes, and waits for {} to get ready", some_names(names));
  if (attempt.kill_grace) return fmt::format("it is ending on {}", some_names(names));
  const Instant started = *core.trackers.at(attempt.session).attempts.at(attempt.launch).started;
  return fmt::format("it has been running on {} for {}", some_names(names),
                     format_duration(core.now.instant - started));
}

}  // namespace muster::jobtracker
