/// Cuts a text that comes piece by piece into items, by the rules of `--lines FILE`. A value, which
/// holds at most one line. The store keeps it, so its fields are only ever appended.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include <muster/ipc/fields.h>

namespace muster {

class LineReader {
 public:
  using Visit = std::function<void(std::string_view line)>;

  LineReader() = default;
  /// With `null`, lines end in NUL bytes, and are not decoded.
  explicit LineReader(bool null) : null_(null) {}

  /// These two call `visit` with each complete line that is not blank. At a bad line they throw
  /// UsageError, to which the caller adds the source's name and line_number().
  void feed(std::string_view bytes, const Visit& visit);
  void finish(const Visit& visit);

  /// Of the line that is being read or visited, from 1.
  std::uint64_t line_number() const { return lines_ + 1; }

  template <class Archive>
  void serialize(Archive& ar, unsigned /*version*/) {
    using boost::serialization::make_nvp;
    ar& make_nvp("null", null_) & make_nvp("mark", mark_) & make_nvp("undecoded", undecoded_) &
        make_nvp("rest", rest_) & make_nvp("lines", lines_) & make_nvp("has_lf", has_lf_) &
        make_nvp("ends_in_cr", ends_in_cr_);
  }

 private:
  void decode(bool at_end);
  void split(std::size_t from, const Visit& visit);
  void take(std::string_view line, const Visit& visit);

  bool null_ = false;
  std::optional<std::string> mark_;  ///< The byte-order mark, once it is known if there is one.
  std::string undecoded_;
  std::string rest_;  ///< The start of a line.
  std::uint64_t lines_ = 0;
  bool has_lf_ = false;
  bool ends_in_cr_ = false;  ///< Its lines do: no LF came in a line's greatest length.
};

}  // namespace muster
