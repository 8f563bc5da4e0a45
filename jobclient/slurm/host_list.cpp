#include "jobclient/slurm/host_list.h"

#include <fmt/core.h>

#include "common/text/text.h"
#include "common/text/units.h"
#include "common/text/usage_error.h"

namespace muster::slurm {
namespace {

constexpr std::size_t most_hosts = 100'000;

[[noreturn]] void refuse_hosts(std::string_view list) {
  throw UsageError(fmt::format("{} is not a list of up to {} nodes, such as node[1-4],login",
                               quote(list), most_hosts));
}

/// Each of `stems` with each number of `1-3,07`.
std::vector<std::string> with_numbers(const std::vector<std::string>& stems,
                                      std::string_view ranges, std::string_view list) {
  std::vector<std::string> names;
  for (const std::string& stem : stems) {
    for_each_piece(ranges, ',', [&](std::string_view range) {
      const std::string_view start = range.substr(0, range.find('-'));
      const auto first = to_number<std::uint32_t>(start);
      const auto last = to_number<std::uint32_t>(range.substr(range.find('-') + 1));
      if (!first || last < first || names.size() + (*last - *first) >= most_hosts)
        refuse_hosts(list);
      for (std::uint64_t number = *first; number <= *last; ++number)
        names.push_back(fmt::format("{}{:0{}}", stem, number, start.size()));
    });
  }
  return names;
}

/// A name cut before the number that it ends in.
struct NumberedHost {
  explicit NumberedHost(std::string_view name)
      : stem(name.substr(0, name.find_last_not_of("0123456789") + 1)),
        digits(name.substr(stem.size())) {}

  bool follows(const NumberedHost& other) const {
    const auto number = to_number<std::uint32_t>(other.digits);
    return number &&
           digits == fmt::format("{:0{}}", *number + std::uint64_t{1}, other.digits.size());
  }

  std::string_view stem;
  std::string_view digits;
};

}  // namespace

std::vector<std::string> expand_hosts(std::string_view list) {
  std::vector<std::string> hosts;
  std::vector<std::string> names{""};
  for (std::size_t at = 0; at <= list.size();) {
    const std::size_t mark = std::min(list.find_first_of("[, \n", at), list.size());
    for (std::string& name : names) name += list.substr(at, mark - at);
    at = mark + 1;
    if (list.substr(mark).starts_with('[')) {
      const std::size_t close = list.find(']', mark);
      if (close == list.npos) refuse_hosts(list);
      names = with_numbers(names, list.substr(at, close - at), list);
      at = close + 1;
    } else if (!names.front().empty()) {
      hosts.insert(hosts.end(), names.begin(), names.end());
      if (hosts.size() > most_hosts) refuse_hosts(list);
      names = {""};
    }
  }
  return hosts;
}

std::string compress_hosts(const std::vector<std::string>& hosts) {
  std::string text;
  for (std::size_t next = 0; next < hosts.size();) {
    const std::size_t begin = next;
    const std::string_view stem = NumberedHost{hosts[begin]}.stem;
    const auto belongs = [&](std::size_t place) {
      return place < hosts.size() && NumberedHost{hosts[place]}.stem == stem &&
             hosts[place] != stem;
    };
    std::string ranges;
    while (belongs(next)) {
      const NumberedHost first{hosts[next]};
      NumberedHost last = first;
      for (++next; belongs(next) && NumberedHost{hosts[next]}.follows(last); ++next)
        last = NumberedHost{hosts[next]};
      ranges += fmt::format("{}{}", ranges.empty() ? "" : ",", first.digits);
      if (last.digits != first.digits) ranges += fmt::format("-{}", last.digits);
    }
    next = std::max(next, begin + 1);
    text += (begin == 0 ? "" : ",") +
            (next - begin == 1 ? hosts[begin] : fmt::format("{}[{}]", stem, ranges));
  }
  return text;
}

}  // namespace muster::slurm
