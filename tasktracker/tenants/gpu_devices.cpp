#include "tasktracker/tenants/gpu_devices.h"

#include <algorithm>
#include <fstream>
#include <map>
#include <string_view>
#include <tuple>

#include <unistd.h>

#include "common/command/variables.h"
#include "common/text/text.h"
#include "common/text/units.h"
#include "common/text/usage_error.h"

namespace muster::tasktracker {
namespace {

namespace fs = std::filesystem;

struct Card {
  std::string bus;
  unsigned number = 0;
  std::string device;
  std::string uuid;
};

/// Those named PREFIX and a number that this process may open.
std::vector<Card> cards_in(const fs::path& root, const fs::path& folder, std::string_view prefix) {
  std::vector<Card> cards;
  std::error_code absent;
  for (const fs::path& file : fs::directory_iterator{root / folder.relative_path(), absent}) {
    const std::string name = file.filename();
    if (!name.starts_with(prefix) || ::access(file.c_str(), R_OK | W_OK) != 0) continue;
    if (const auto number = to_number<unsigned>(name.substr(prefix.size()))) {
      cards.push_back({.number = *number, .device = folder / name});
    }
  }
  return cards;
}

/// The driver has a folder for each card, named by its PCI address, with lines of "Name: value".
std::vector<Card> nvidia_cards(const fs::path& root) {
  std::vector<Card> cards = cards_in(root, "/dev", "nvidia");
  std::error_code absent;
  for (const fs::path& folder : fs::directory_iterator{root / "proc/driver/nvidia/gpus", absent}) {
    std::map<std::string, std::string> facts;
    std::ifstream lines{folder / "information"};
    for (std::string name, value; std::getline(lines, name, ':') && std::getline(lines, value);) {
      facts[name] = trim(value);
    }
    const auto card =
        std::ranges::find(cards, "/dev/nvidia" + facts["Device Minor"], &Card::device);
    if (card == cards.end()) continue;
    card->bus = folder.filename();
    card->uuid = facts["GPU UUID"];
  }
  return cards;
}

std::vector<Card> amd_cards(const fs::path& root) {
  std::vector<Card> cards = cards_in(root, "/dev/dri", "renderD");
  std::erase_if(cards, [&root](const Card& card) {
    std::string vendor;
    std::ifstream{root / "sys/class/drm" / fs::path{card.device}.filename() / "device/vendor"} >>
        vendor;
    return vendor != "0x1002";
  });
  return cards;
}

}  // namespace

GpuGrant grant_gpus(const std::vector<std::string>& units, const std::string& gpu_variable,
                    const fs::path& root) {
  const bool is_amd = gpu_variable == rocr_variable;
  std::vector<Card> cards = is_amd ? amd_cards(root) : nvidia_cards(root);
  std::ranges::sort(cards, {}, [](const Card& card) { return std::tie(card.bus, card.number); });

  if (cards.empty()) return {.names = units};

  GpuGrant grant;
  for (const std::string& unit : units) {
    if (unit.starts_with("MIG-")) {
      throw UsageError("a confined task cannot be given a MIG instance; it needs an OS account");
    }
    const auto by_uuid = std::ranges::find_if(
        cards, [&unit](const Card& card) { return card.uuid.starts_with(unit); });
    const std::size_t place = to_number<std::size_t>(unit).value_or(by_uuid - cards.begin());
    if (place >= cards.size()) throw UsageError("cannot find the device of the GPU " + quote(unit));
    grant.devices.push_back(cards[place].device);
    grant.names.push_back(std::to_string(grant.names.size()));
  }
  if (is_amd) {
    grant.devices.emplace_back("/dev/kfd");
  } else {
    grant.devices.insert(grant.devices.end(), {"/dev/nvidiactl", "/dev/nvidia-modeset",
                                               "/dev/nvidia-uvm", "/dev/nvidia-uvm-tools"});
  }
  return grant;
}

}  // namespace muster::tasktracker
