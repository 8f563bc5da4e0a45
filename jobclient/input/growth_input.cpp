#include "jobclient/input/growth_input.h"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "common/command/placeholders.h"
#include "common/protocol/limits.h"
#include "common/text/text.h"
#include "jobclient/input/batches.h"
#include "jobclient/input/item_placement.h"
#include "jobclient/input/output_check.h"
#include "jobclient/input/sources/array_source.h"
#include "jobclient/input/submit_checks.h"

namespace muster::jobclient {
namespace {

/// As long as a client waits for a jobtracker that has gone away.
constexpr Duration pipe_lease = std::chrono::minutes{10};

/// The submit may have appended `{}`, which would join the words of several lists into one.
bool may_have_appended_item(const JobSpec& spec) {
  const std::vector<std::string>& command = spec.program.command;
  const auto passes_item_on = [](const std::string& word) { return word.find(" {}") != word.npos; };
  return spec.array.items == 0 && spec.array.fields.empty() && !command.empty() &&
         (command.back() == "{}" || std::ranges::any_of(command, passes_item_on));
}

/// Refuses words that come in another number of `:::` lists than the command takes.
void check_lists(JobId id, const JobSpec& spec, const std::vector<std::string>& lists) {
  if (!lists.empty() && may_have_appended_item(spec)) {
    throw UsageError(fmt::format(
        "the command of job {} takes one word; for several ::: lists, submit it again with "
        "{{1}} {{2}} where their words belong",
        raw(id)));
  }
  std::size_t needed = 0;
  while (std::ranges::count(spec.array.fields, std::to_string(needed + 1)) > 0) ++needed;
  const std::size_t given = std::max<std::size_t>(lists.size(), 1);
  if (needed <= given || needed != spec.array.fields.size()) return;
  throw UsageError(fmt::format("job {} needs {} lists, each after its own :::, and this add has {}",
                               raw(id), needed, given));
}

}  // namespace

void read_growth_options(const OptionValues& options, JobDraft& draft) {
  JobSpec& spec = draft.job.spec;
  ArraySpec& array = spec.array;
  if (draft.items.more_follow) {
    array.open = true;
    array.lease = pipe_lease;
  }
  if (options.contains("open")) {
    for (const std::string_view source : {"array", "lines-from", "pipe"}) {
      if (!options.contains(source)) continue;
      throw UsageError(
          fmt::format("--open cannot go with --{}, which gives the job all its tasks", source));
    }
    array.open = true;
    if (array.items == 0) array.fields = presumed_fields(spec.program);
  }
  options.each("lines-from", [&](const std::string& job) {
    array.open = true;
    array.null_lines = options.contains("null");
    spec.dependencies.push_back({.name = job, .lines = true});
  });
}

AddItemsRequest make_addition(const OptionValues& options, const std::vector<std::string>& words,
                              JobId id, JobTemplate job) {
  const CommandWords given = CommandWords::split(words);
  const bool has_names = options.contains("csv") || options.contains("items");
  if (!given.command.empty()) {
    throw UsageError(fmt::format("put ::: before the items, such as {}", quote(given.command[0])));
  }
  if (given.groups.empty() && !has_names && !options.contains("lines")) {
    throw UsageError("add needs items: give ::: WORD..., --lines, --csv or --items");
  }

  Items items = read_items(options, given, job.program);
  if (items.count == 0) return {.job = id};
  if (items.count > limits::added_items) {
    throw UsageError(fmt::format("one add has at most {} items; split it", limits::added_items));
  }
  JobSpec spec{.program = std::move(job.program), .array = std::move(job.array)};
  if (!has_names) check_lists(id, spec, items.fields);
  const bool placed_item = places_item(spec);
  spec.array.fields = items.fields;
  if (!has_names && placed_item && !places_item(spec)) {
    throw UsageError(fmt::format(
        "the command of job {} has only names in braces, which --csv or --items fills; if they "
        "are meant as text, submit it again with {{}} where the item belongs",
        raw(id)));
  }
  if (spec.array.batch > 0) {
    group_into_batches({{"batch", {std::to_string(spec.array.batch)}}}, spec.array, items);
  }
  check_each_task(spec, items);
  spec.array.items = items.count;
  check_one_writer(std::array{JobDraft{{.spec = spec}, items}});

  AddItemsRequest request{.job = id, .fields = items.fields};
  items.for_each([&request](Item item) { request.items.push_back(std::move(item)); });
  return request;
}

}  // namespace muster::jobclient
