#include "jobtracker/store/read/frozen_store.h"

#include <array>
#include <utility>

#include "jobtracker/store/read/store_reader.h"
#include "jobtracker/store/sql/record_rows.h"

namespace muster::jobtracker {
namespace {

constexpr std::size_t bytes_per_extract = 1 << 20;

/// One kind of record: its rows, and how one of them is added to an Extract.
struct Section {
  const char* sql;
  void (*add)(const Rows&, Extract&);
};

template <auto List>
void add_record(const Rows& rows, Extract& extract) {
  auto& list = extract.*List;
  list.push_back(decode<typename std::remove_reference_t<decltype(list)>::value_type>(rows, 0));
}

void add_items(const Rows& rows, Extract& extract) {
  extract.items.push_back(
      {rows.number<ItemListId>(1), rows.number<TaskIndex>(2), decode<std::vector<Item>>(rows, 0)});
}

void add_tasks(const Rows& rows, Extract& extract) { append_tasks(rows, extract.tasks); }

void add_shared_env(const Rows& rows, Extract& extract) {
  extract.shared_envs.push_back({rows.number<JobId>(1), decode<std::vector<std::string>>(rows, 0)});
}

void add_job(const Rows& rows, Extract& extract) {
  extract.jobs.push_back({decode<JobDefinition>(rows, 0), decode<JobRecord>(rows, 1),
                          decode<Program>(rows, 2), rows.number<JobId>(3)});
}

constexpr std::array sections{
    Section{"SELECT record, list, first FROM items WHERE list NOT IN (SELECT item_list FROM trash)",
            add_items},
    Section{"SELECT record FROM uploads", add_record<&Extract::uploads>},
    Section{"SELECT record, id FROM shared_envs", add_shared_env},
    Section{"SELECT d.record, j.record, p.record, p.shared_env FROM jobs j "
            "LEFT JOIN job_definitions d USING (id) LEFT JOIN programs p ON p.job = j.id",
            add_job},
    Section{"SELECT t.record FROM jobs j CROSS JOIN tasks t WHERE t.job = j.id", add_tasks},
    Section{"SELECT record FROM trackers", add_record<&Extract::trackers>},
    Section{"SELECT record FROM usage_marks", add_record<&Extract::usage_marks>},
    Section{"SELECT record FROM adds WHERE job NOT IN (SELECT job FROM trash)",
            add_record<&Extract::adds>},
};

}  // namespace

ClusterRecord FrozenStore::cluster() { return StoreReader(*database_).cluster().value(); }

IssuedIds FrozenStore::issued() { return read_progress(*database_).issued; }

std::optional<Extract> FrozenStore::next() {
  Extract extract;
  if (!std::exchange(gave_usage_, true)) extract.usage = StoreReader(*database_).usage();
  std::size_t bytes = 0;
  while (bytes < bytes_per_extract && section_ < sections.size()) {
    if (!rows_) rows_.emplace(database_->scan(sections[section_].sql));
    if (rows_->next()) {
      sections[section_].add(*rows_, extract);
      bytes += rows_->size();
      // Such a task is larger than its row.
      if (!extract.tasks.empty() && extract.tasks.back().attempts.size() > attempts_per_page) break;
    } else {
      rows_.reset();
      ++section_;
    }
  }
  for (WholeJob& job : extract.jobs) {
    if (!job.definition.has_dependencies) continue;
    job.dependencies = StoreReader(*database_).dependencies_of(job.record.id);
  }
  return bytes > 0 || !extract.usage.empty() ? std::optional(std::move(extract)) : std::nullopt;
}

}  // namespace muster::jobtracker
