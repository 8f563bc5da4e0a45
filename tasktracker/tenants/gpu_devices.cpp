#include "tasktracker/tenants/gpu_devices.h"

#include <algorithm>
#include <fstream>
#include <map>
#include <string_view>
#include <utility>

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
  const auto device_of = [&root](const Card& card) {
    return root / "sys/class/drm" / fs::path{card.device}.filename() / "device";
  };
  std::erase_if(cards, [&](const Card& card) {
    std::string vendor;
    std::ifstream{device_of(card) / "vendor"} >> vendor;
    return vendor != "0x1002";
  });
  std::error_code no_link;
  for (Card& card : cards) card.bus = read_symlink(device_of(card), no_link).filename();
  return cards;
}

/// In the order in which the vendor's variable numbers them.
std::vector<Card> cards_of(const std::string& gpu_variable, const fs::path& root) {
  const bool is_amd = gpu_variable == rocr_variable;
  std::vector<Card> cards = is_amd ? amd_cards(root) : nvidia_cards(root);
  std::ranges::sort(cards, {}, [is_amd](const Card& card) {
    return std::pair(is_amd ? std::string{} : card.bus, card.number);
  });
  return cards;
}

const Card* find_card(const std::vector<Card>& cards, const std::string& unit) {
  const auto by_uuid = std::ranges::find_if(
      cards, [&unit](const Card& card) { return card.uuid.starts_with(unit); });
  const std::size_t place = to_number<std::size_t>(unit).value_or(by_uuid - cards.begin());
  return place < cards.size() ? &cards[place] : nullptr;
}

}  // namespace

std::string pci_address_of_gpu(const std::string& unit, const std::string& gpu_variable,
                               const fs::path& root) {
  const std::vector<Card> cards = cards_of(gpu_variable, root);
  const Card* card = find_card(cards, unit);
  return card == nullptr ? "" : card->bus;
}

std::size_t count_amd_gpus(const fs::path& root) {
  return ::access((root / "dev/kfd").c_str(), R_OK | W_OK) == 0 ? amd_cards(root).size() : 0;
}

GpuGrant grant_gpus(const std::vector<std::string>& units, const std::string& gpu_variable,
                    const fs::path& root) {
  const std::vector<Card> cards = cards_of(gpu_variable, root);
  if (cards.empty()) return {.names = units};

  GpuGrant grant;
  for (const std::string& unit : units) {
    if (unit.starts_with("MIG-")) {
      throw UsageError("a confined task cannot be given a MIG instance; it needs an OS account");
    }
    const Card* card = find_card(cards, unit);
    if (card == nullptr) throw UsageError("cannot find the device of the GPU " + quote(unit));
    grant.devices.push_back(card->device);
    grant.names.push_back(std::to_string(grant.names.size()));
  }
  if (gpu_variable == rocr_variable) {
    grant.devices.emplace_back("/dev/kfd");
  } else {
    grant.devices.insert(grant.devices.end(), {"/dev/nvidiactl", "/dev/nvidia-modeset",
                                               "/dev/nvidia-uvm", "/dev/nvidia-uvm-tools"});
  }
  return grant;
}

}  // namespace muster::tasktracker
