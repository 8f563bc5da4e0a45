#include "common/command/batch.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "common/text/text.h"

namespace muster {

void add_to_batch(Item& batch, Item item, std::size_t fields) {
  if (!batch.values.empty()) batch.text += ' ';
  batch.text += shell_quote(item.text);
  batch.values.push_back(std::move(item.text));
  item.values.resize(fields);
  std::ranges::move(item.values, std::back_inserter(batch.values));
}

std::vector<Item> split_batch(const Item& batch, std::size_t fields) {
  std::vector<Item> items;
  for (std::size_t i = 0; i < batch.values.size(); ++i) {
    if (i % (fields + 1) == 0) {
      items.push_back({batch.values[i]});
    } else {
      items.back().values.push_back(batch.values[i]);
    }
  }
  return items;
}

}  // namespace muster
