#include "jobclient/input/pairing.h"

#include <array>
#include <string>
#include <vector>

#include <fmt/core.h>

#include "common/command/placeholders.h"
#include "common/text/text.h"
#include "common/text/usage_error.h"

namespace muster::jobclient {
namespace {

/// The hashes of an item's text, and of its file name up to the first dot.
using ItemKeys = std::array<std::size_t, 2>;

ItemKeys keys_of(std::string_view text) {
  const std::string_view name = base_name(text);
  constexpr std::hash<std::string_view> hash;
  return {hash(text), hash(name.substr(0, name.find('.')))};
}

/// How the two jobs' items compare by one of the two keys.
struct Comparison {
  std::size_t balance = 0;  ///< Zero at the end if both jobs have the same keys, in any order.
  TaskNumber first_unequal = 0;
  std::string parents_item;
};

}  // namespace

ItemTexts item_texts(const JobDraft& draft) {
  return [&draft](std::uint64_t most, const auto& visit) {
    const ArraySpec& array = draft.job.spec.array;
    for (const TaskRange& range : array.ranges) {
      for (auto index = range.first; array.items == 0 && index <= range.last && most > 0;
           index += range.step, --most) {
        visit(index_text(index, array.digits));
      }
    }
    draft.items.for_each([&](const Item& item) {
      if (most > 0) visit(item.text);
      if (most > 0) --most;
    });
  };
}

void check_pairing(const JobDraft& child, std::string_view parent_name, const ItemTexts& parent) {
  std::vector<ItemKeys> own;
  child.items.for_each([&own](const Item& item) { own.push_back(keys_of(item.text)); });

  std::array<Comparison, 2> comparisons;
  TaskNumber task = 0;
  parent(own.size(), [&](std::string_view text) {
    const ItemKeys theirs = keys_of(text);
    const ItemKeys& ours = own[task++];
    for (std::size_t kind = 0; kind < comparisons.size(); ++kind) {
      Comparison& comparison = comparisons[kind];
      comparison.balance += theirs[kind] - ours[kind];
      if (theirs[kind] == ours[kind] || comparison.first_unequal != 0) continue;
      comparison.first_unequal = task;
      comparison.parents_item = text;
    }
  });
  for (const auto& [balance, unequal, parents_item] : comparisons) {
    if (balance != 0 || unequal == 0) continue;
    std::string own_item;
    item_texts(child)(unequal, [&own_item](std::string_view text) { own_item = text; });
    throw UsageError(fmt::format(
        "--after-each pairs tasks by number, but {} has the same items in another order: its task "
        "{} is {}, and this job's is {}; give them in the same order",
        parent_name, unequal, quote(parents_item), quote(own_item)));
  }
}

}  // namespace muster::jobclient
