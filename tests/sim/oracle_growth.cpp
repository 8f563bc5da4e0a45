// Jobs that grow: no item is lost, doubled or made up.
#include <algorithm>

#include "tests/sim/oracle.h"

namespace muster::sim {
namespace {

constexpr std::string_view items_come_once = "no item is lost or doubled";

std::string add_name(JobId job, const Item& first) {
  return fmt::format("{} {}", raw(job), first.text);
}

bool has_at(const std::vector<Item>& all, std::size_t first, const std::vector<Item>& some) {
  return first + some.size() <= all.size() &&
         std::equal(some.begin(), some.end(), all.begin() + static_cast<std::ptrdiff_t>(first));
}

}  // namespace

void Oracle::on_adding(JobId job, const std::vector<Item>& items) {
  adds_[add_name(job, items.at(0))] = items;
}

void Oracle::on_added(JobId job, const std::vector<Item>& items, const AddItemsReply& reply) const {
  require(
      reply.tasks == items.size() && has_at(ledger.jobs.at(job).items, reply.first_task - 1, items),
      items_come_once, "an add to job {} is acknowledged, and not stored", raw(job));
}

/// A simulated task writes one line or none.
std::vector<Item> Oracle::lines_of(JobId parent) const {
  const MemoryStore& store = head_.store();
  const MemoryStore::StoredJob& job = store.jobs().at(parent);
  const ArraySpec& array = job.definition->array;
  std::vector<Item> lines;
  for (const auto& [index, task] : job.tasks) {
    if (array.reducers > 0 && index < array.items) continue;
    const AttemptRecord& attempt = task.attempts.at(task.accepted.value() - 1);
    const StreamResult& out = attempt.result.out;
    if (out.size == 0) continue;
    lines.push_back({out.data.empty() ? store.outputs.at(attempt.launch) : out.data});
  }
  return lines;
}

void Oracle::check_growth(const MemoryStore::StoredJob& job) {
  const JobId id = job.record.id;
  Ledger::Job& facts = ledger.jobs.at(id);
  const std::size_t known = facts.items.size();
  const bool closed = job.record.growth->closed;
  require(job.record.stopped != State::failed ||
              !head_.store().jobs().contains(job.definition->lines_from),
          items_come_once, "job {} has failed: {}", raw(id), job.record.growth->failure);
  if (job.record.counts.total == known && facts.has_all_items == closed) return;
  std::vector<Item> items = head_.store().items_of(job.definition->item_list);
  require(!facts.has_all_items && has_at(items, 0, facts.items), items_come_once,
          "those of job {} have changed", raw(id));

  if (const JobId parent = job.definition->lines_from; parent == JobId{}) {
    on_adding(id, facts.submitted->items.empty() ? std::vector<Item>{{}} : facts.submitted->items);
    for (std::size_t next = known; next < items.size();) {
      const auto add = adds_.find(add_name(id, items[next]));
      require(add != adds_.end() && has_at(items, next, add->second) &&
                  facts.item_texts.insert(items[next].text).second,
              items_come_once, "item {} of job {} does not begin a new, whole add", next, raw(id));
      next += add->second.size();
    }
  } else if (head_.store().jobs().contains(parent)) {  // It may go as its last line is stored.
    const std::vector<Item> lines = lines_of(parent);
    world_.count(Feature::lines_from, closed);
    world_.count(Feature::resumed_lines, known > 0 && items.size() > known);
    require(closed ? items == lines : has_at(lines, 0, items), items_come_once,
            "job {} does not have the lines of job {}", raw(id), raw(parent));
  }
  facts.items = std::move(items);
  facts.has_all_items = closed;
}

}  // namespace muster::sim
