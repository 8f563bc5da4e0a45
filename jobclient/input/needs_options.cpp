#include "jobclient/input/needs_options.h"

#include <fmt/core.h>

#include "common/command/variables.h"
#include "common/job/job_check.h"
#include "common/job/needs.h"
#include "common/protocol/limits.h"
#include "common/text/text.h"
#include "common/text/units.h"
#include "jobclient/input/memory_option.h"

namespace muster::jobclient {
namespace {

/// Reads the options into one NeedsUpdate.
class NeedsReader {
 public:
  /// Only what changes a job `may_drop` a need.
  NeedsReader(const OptionValues& given, bool may_drop) : given_(given), may_drop_(may_drop) {
    read("cpus", [this](const std::string& text) {
      needs_.all_cpus = lower_case(text) == "all";
      needs_.cpus = needs_.all_cpus ? 1 : parse_integer(text, 1, limits::cpus);
    });
    read("memory", [this](const std::string& text) { set_memory(text); });
    read("gpus", [this](const std::string& text) { add_amount(gpu_resource, text); });
    read("resource", [this](const std::string& text) { add_resource(text); });
    read("nodes",
         [this](const auto& text) { needs_.nodes = parse_integer(text, 1, limits::nodes); });
    read("require", [this](const std::string& text) { add_requirement(text); });
    read("on", [this](const std::string& text) { add_names(needs_.on, text); });
    read("not-on", [this](const std::string& text) { add_names(needs_.not_on, text); });
  }

  std::optional<NeedsUpdate> take() {
    return has_any_ ? std::optional(std::move(needs_)) : std::nullopt;
  }

 private:
  template <class Use>
  void read(std::string_view option, Use use) {
    has_any_ |= given_.contains(option);
    given_.each(option, use);
  }

  void set_memory(const std::string& text) {
    JobOptions options;
    read_memory(text, options);
    needs_.memory = options.resources.memory;
    needs_.max_memory = options.max_memory;
    needs_.auto_memory = options.auto_memory;
  }

  void add_amount(const std::string& name, std::string_view text) {
    const std::optional<double> amount = to_number<double>(text);
    if (!amount || (*amount == 0 && !may_drop_)) {
      throw UsageError(quote(text) + " is not a count such as 2, or a share of one such as 0.25");
    }
    Resources checked;
    set_amount(checked, name, *amount);
    if (!needs_.resources.emplace(name, *amount).second)
      throw UsageError(quote(name) + " is given twice");
  }

  void add_resource(std::string_view text) {
    if (text.find('=') != std::string_view::npos) {
      throw UsageError(fmt::format("a job asks for a count: write NAME:N, not {}", quote(text)));
    }
    const auto colon = text.find(':');
    add_amount(std::string{text.substr(0, colon)},
               colon == text.npos ? "1" : text.substr(colon + 1));
  }

  void add_requirement(const std::string& text) {
    if (!needs_.require) needs_.require.emplace();
    if (may_drop_ && text == "none") return;
    const auto equals = text.find('=');
    if (equals == std::string::npos) {
      throw UsageError(fmt::format("{} has no value; write KEY=VALUE", quote(text)));
    }
    const auto key = text.substr(0, equals);
    if (!needs_.require->emplace(key, text.substr(equals + 1)).second) {
      throw UsageError(quote(key) + " is given twice, but a label has one value");
    }
  }

  void add_names(std::optional<std::vector<std::string>>& names, const std::string& text) const {
    if (!names) names.emplace();
    if (may_drop_ && text == "none") return;
    if (text.find('[') != std::string::npos) {
      throw UsageError(quote(text) + " is a range; write each name, as in node1,node2");
    }
    for_each_piece(text, ',', [&names](std::string_view name) {
      check_name("tasktracker", trim(name));
      names->emplace_back(trim(name));
    });
  }

  const OptionValues& given_;
  bool may_drop_;
  NeedsUpdate needs_;
  bool has_any_ = false;
};

}  // namespace

std::optional<NeedsUpdate> read_needs_update(const OptionValues& given) {
  return NeedsReader{given, /*may_drop=*/true}.take();
}

void read_needs(const OptionValues& given, JobOptions& options) {
  if (const auto needs = NeedsReader{given, /*may_drop=*/false}.take())
    update_needs(options, *needs);
  options.each_node = given.contains("each-node");
  options.pin = given.contains("pin");
}

}  // namespace muster::jobclient
