/// A 64-bit fingerprint (FNV-1a) that can be carried on piece by piece, and is the same in every
/// release. It tells a repeated submit from a mistaken one; it is no defence against forgery.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <muster/common/job_spec.h>

namespace muster::jobtracker {

struct Digest {
  void add(std::uint64_t number) { value = (value ^ number) * 0x100000001b3; }

  void add(std::string_view text) {
    add(text.size());
    for (const char byte : text) add(static_cast<unsigned char>(byte));
  }

  void add(const Item& item) {
    add(item.text);
    add(item.values);
    add(item.files);
    if (!item.data.empty()) add(item.data);
  }

  void add(const ShippedFile& file) {
    add(file.name);
    add(file.sha256);
  }

  void add(const TaskRange& range) {
    for (const std::uint64_t number : {range.first, range.last, range.step}) add(number);
  }

  void add(Duration span) { add(static_cast<std::uint64_t>(span.count())); }

  template <class T>
  void add(const std::optional<T>& maybe) {
    add(maybe.has_value());
    if (maybe) add(*maybe);
  }

  template <class T>
  void add(const std::map<std::string, T>& map) {
    add(map.size());
    for (const auto& [key, element] : map) {
      add(key);
      add(element);
    }
  }

  template <class T>
  void add(const std::vector<T>& list) {
    add(list.size());
    for (const T& element : list) add(element);
  }

  std::uint64_t value = 0xcbf29ce484222325;
};

}  // namespace muster::jobtracker
