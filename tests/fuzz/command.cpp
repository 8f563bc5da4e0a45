// Whatever a command's words or script, it is refused as a usage error, or an item's values stay
// text in it: they add no word, and change no script.
#include <cstdint>
#include <string>

#include "common/command/batch.h"
#include "common/command/command_template.h"
#include "common/text/usage_error.h"
#include "tests/fuzz/require.h"

namespace muster {
namespace {

Item item_with(const std::string& value, const ArraySpec& array) {
  Item item{value, std::vector(array.fields.size(), value)};
  if (array.batch == 0) return item;
  Item batch;
  for (int count = 0; count < 2; ++count) add_to_batch(batch, item, array.fields.size());
  return batch;
}

void check_command(const std::string& text, bool is_script, const ArraySpec& array) {
  Program program{.command = {"echo", text}, .stdout_path = "out/" + text};
  // With a - or a + at its start, it would be one of bash's options.
  if (is_script) program = {.command = {"bash", "-c", " " + text}};
  const CommandTemplate command{program, array};
  const Invocation plain = command.expand(1, item_with("a", array));
  const Invocation odd = command.expand(1, item_with("b c'\"$(d)`e`\\\n;{}{#}/f.g", array));
  require(plain.argv.size() == odd.argv.size());
  if (is_script) require(plain.argv.at(2) == odd.argv.at(2));
}

}  // namespace
}  // namespace muster

/// The input is a byte that chooses the kind of job, and then a word or a script.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace muster;
  if (size < 1) return -1;
  const std::string text(reinterpret_cast<const char*>(data) + 1, size - 1);
  if (text.find('\0') != text.npos) return -1;  // No argument can hold one.
  ArraySpec array{.items = 1};
  if ((data[0] & 2) != 0) array.fields = {"name", "Size [kb]"};
  if ((data[0] & 4) != 0) array.batch = 2;
  try {
    check_command(text, (data[0] & 1) != 0, array);
  } catch (const UsageError&) {
    return 0;
  }
  return 0;
}
