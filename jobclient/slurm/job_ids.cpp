#include "jobclient/slurm/job_ids.h"

#include <fmt/core.h>

#include "common/job/job_check.h"
#include "common/protocol/limits.h"
#include "common/text/text.h"
#include "common/text/units.h"
#include "jobclient/input/ranges.h"

namespace muster::slurm {
namespace {

constexpr std::uint64_t most_elements_named = 1'000'000;
constexpr std::uint64_t most_indices_spelt_out = 10'000;

JobRef parse_job_ref(std::string_view text) {
  const auto refuse = [text] { throw UsageError("Invalid job id: " + printable(text)); };
  const std::string_view id = text.substr(0, text.find('.'));
  const std::string_view digits = id.substr(0, id.find('_'));
  const auto number = to_number<std::uint64_t>(digits);
  if (!number) refuse();
  JobRef ref{.job = JobId{*number},
             .step = std::string{text.substr(std::min(id.size() + 1, text.size()))}};
  if (digits == id && *number >= element_factor) {
    ref.job = JobId{*number / element_factor};
    const TaskNumber index = (*number - raw(ref.job) * element_stride) % element_factor;
    ref.elements = {{index, index}};
  }
  std::string_view indices = id.substr(digits.size());
  if (indices.empty() || indices == "_*") return ref;
  indices.remove_prefix(1);
  if (indices.starts_with('[') && indices.ends_with(']'))
    indices = indices.substr(1, indices.size() - 2);
  ref.elements = jobclient::parse_ranges(indices.substr(0, indices.find('%'))).ranges;
  std::uint64_t count = 0;
  for (const TaskRange& range : ref.elements) count += (range.last - range.first) / range.step + 1;
  if (count > most_elements_named) {
    throw UsageError(fmt::format("{} names more than {} elements; name the whole job", quote(text),
                                 most_elements_named));
  }
  return ref;
}

}  // namespace

std::vector<JobRef> parse_job_refs(const Words& words) {
  std::vector<JobRef> refs;
  for (const std::string& word : words) {
    std::size_t begin = 0;
    bool in_brackets = false;
    for (std::size_t at = 0; at <= word.size(); ++at) {
      if (word[at] == '[' || word[at] == ']') in_brackets = word[at] == '[';
      if (at < word.size() && (in_brackets || (word[at] != ',' && word[at] != ' '))) continue;
      if (at > begin)
        refs.push_back(parse_job_ref(std::string_view{word}.substr(begin, at - begin)));
      begin = at + 1;
    }
  }
  return refs;
}

std::string ranges_text(const std::vector<TaskRange>& ranges) {
  std::vector<TaskRange> runs;
  std::uint64_t room = most_indices_spelt_out;
  const auto add = [&runs](const TaskRange& next) {
    const bool joins = !runs.empty() && runs.back().step == 1 && next.step == 1 &&
                       runs.back().last + 1 == next.first;
    if (!joins) runs.push_back(next);
    runs.back().last = next.last;
  };
  for (const TaskRange& range : ranges) {
    const std::uint64_t steps = (range.last - range.first) / range.step;
    if (range.step == 1 || steps > room) {
      add(range);
      continue;
    }
    room -= steps;
    for_each_index({range}, [&add](TaskNumber index) { add({index, index}); });
  }
  std::string text;
  for (const TaskRange& run : runs) {
    text += fmt::format("{}{}", text.empty() ? "" : ",", run.first);
    if (run.last > run.first) text += fmt::format("-{}", run.last);
    if (run.step > 1) text += fmt::format(":{}", run.step);
  }
  return text;
}

std::string muster_name(std::string_view slurm_name) {
  const std::string name = printable(slurm_name).substr(0, limits::name_bytes - 1);
  return !name.empty() && is_job_name(name) ? name : '_' + name;
}

}  // namespace muster::slurm
