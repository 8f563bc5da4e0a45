// Whatever a table's bytes, it is refused as a usage error, or every pass over it gives the items
// that were counted, each with the one value that the command names, if it names any.
#include <cstdint>
#include <memory>
#include <string>

#include <sys/mman.h>

#include "common/os/file_io.h"
#include "common/text/usage_error.h"
#include "jobclient/input/sources/csv_items.h"
#include "tests/fuzz/require.h"

namespace muster::jobclient {
namespace {

SharedFile table_file(std::string_view bytes) {
  const Descriptor file{::memfd_create("table", 0)};
  write_all(file.get(), bytes, "the table");
  return std::make_shared<const SourceFile>(
      SourceFile::read_text("/proc/self/fd/" + std::to_string(file.get())));
}

Items read_table(std::uint8_t choices, std::string_view bytes) {
  CsvOptions options{.has_header = (choices & 1) == 0};
  if ((choices & 2) != 0) options.skip_comments = (choices & 4) != 0;
  if ((choices & 8) != 0) options.quoting = (choices & 16) != 0;
  Program program{.command = {"echo", "{}"}};
  if ((choices & 32) != 0) program.command.emplace_back(options.has_header ? "{name}" : "{2}");
  return read_csv_items(table_file(bytes), options, program);
}

}  // namespace
}  // namespace muster::jobclient

/// The input is a byte that chooses the options, and then the file.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace muster;
  if (size < 1) return -1;
  jobclient::Items items;
  try {
    items = jobclient::read_table(data[0], {reinterpret_cast<const char*>(data) + 1, size - 1});
  } catch (const UsageError&) {
    return 0;
  }
  std::uint64_t count = 0;
  items.for_each([&](const Item& item) {
    ++count;
    require(item.values.size() == ((data[0] & 32) != 0 ? 1U : 0U));
  });
  require(count == items.count);
  return 0;
}
