#include "jobclient/input/batches.h"

#include <utility>

#include <fmt/core.h>

#include "common/command/batch.h"
#include "common/command/placeholders.h"
#include "common/protocol/limits.h"
#include "common/text/units.h"
#include "jobclient/input/ranges.h"
#include "jobclient/input/sources/source_file.h"

namespace muster::jobclient {

std::optional<Item> Batcher::add(Item item) {
  if (size_ == 0) return item;
  value_bytes_ += item.text.size() + 1 + fields_;
  for (const std::string& value : item.values) value_bytes_ += value.size();
  add_to_batch(batch_, std::move(item), fields_);
  if (batch_.text.size() > limits::item_bytes ||
      batch_.text.size() + value_bytes_ > limits::item_and_values_bytes) {
    throw UsageError(fmt::format(
        "a batch is longer than Linux allows ({} bytes), as only {} of its items fit; give a "
        "smaller --batch",
        limits::item_bytes, held_));
  }
  return ++held_ == size_ ? finish() : std::nullopt;
}

std::optional<Item> Batcher::finish() {
  if (held_ == 0) return std::nullopt;
  held_ = 0;
  value_bytes_ = 0;
  return std::exchange(batch_, {});
}

void group_into_batches(const OptionValues& options, ArraySpec& array, Items& items) {
  std::uint32_t size = 1;
  options.each("batch", [&](const std::string& text) {
    size = static_cast<std::uint32_t>(parse_integer(text, 1, most_items));
    if (array.piped) throw UsageError("it groups items, and --pipe has none; give --block SIZE");
    if (!is_array(array)) {
      throw UsageError("the job has no items; add a source, such as --lines - or ::: WORD...");
    }
  });
  if (size == 1) return;
  if (!array.has_items()) items = indices_as_items(array);
  array.batch = size;
  array.items = items.count = (items.count + size - 1) / size;
  items.for_each = [single = std::move(items.for_each),
                    unused = Batcher{array}](const Items::Visit& visit) {
    Batcher batcher = unused;
    single([&](Item item) {
      if (auto batch = batcher.add(std::move(item))) visit(std::move(*batch));
    });
    if (auto batch = batcher.finish()) visit(std::move(*batch));
  };
  items.for_each([](const Item& /*batch*/) {});  // No later pass may throw.
}

}  // namespace muster::jobclient
