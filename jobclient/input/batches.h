/// `--batch N`: groups a job's items, so that each task gets several. Bad input throws UsageError.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include <muster/common/job_spec.h>

#include "common/options/options.h"
#include "jobclient/input/sources/items.h"

namespace muster::jobclient {

/// Takes items one by one, and holds no more than one batch. For one thread.
class Batcher {
 public:
  /// If the array has no batches, each item passes through as it is.
  explicit Batcher(const ArraySpec& array) : size_(array.batch), fields_(array.fields.size()) {}

  /// Returns the batch that `item` fills, if it does. Throws if the batch is too long for a task.
  [[nodiscard]] std::optional<Item> add(Item item);

  /// Returns the last, short batch, if any.
  [[nodiscard]] std::optional<Item> finish();

 private:
  std::uint32_t size_;
  std::size_t fields_;
  Item batch_;
  std::uint32_t held_ = 0;
  std::size_t value_bytes_ = 0;
};

/// With `--batch`, makes `items` and `array` those of the batches. Indices become items first.
void group_into_batches(const OptionValues& options, ArraySpec& array, Items& items);

}  // namespace muster::jobclient
