#include "jobclient/cli/command.h"

#include <boost/describe/enum_from_string.hpp>

#include "common/text/text.h"
#include "common/text/units.h"
#include "common/text/usage_error.h"

namespace muster::jobclient {
namespace {

template <class Parse>
auto parse_option(const Arguments& arguments, std::string_view option, const Parse& parse)
    -> std::optional<decltype(parse(""))> {
  const auto found = arguments.options.find(option);
  if (found == arguments.options.end()) return std::nullopt;
  return read_option(option, [&] { return parse(found->second.back()); });
}

State parse_state(std::string_view text) {
  State state{};
  if (boost::describe::enum_from_string(lower_case(text).c_str(), state)) return state;
  throw UsageError(quote(text) +
                   " is not a state; write pending, running, succeeded, failed, killed or skipped");
}

}  // namespace

std::string Arguments::text(std::string_view option) const {
  const auto not_empty = [](const std::string& value) {
    if (value.empty()) throw UsageError("the value is empty; give one, or leave the option out");
    return value;
  };
  return parse_option(*this, option, not_empty).value_or("");
}

std::optional<Duration> Arguments::duration(std::string_view option) const {
  return parse_option(*this, option, parse_duration);
}

std::optional<Duration> Arguments::age(std::string_view option) const {
  return parse_option(*this, option, parse_age);
}

std::optional<std::uint64_t> Arguments::size(std::string_view option) const {
  return parse_option(*this, option, parse_size);
}

std::optional<std::int64_t> Arguments::integer(std::string_view option, std::int64_t least,
                                               std::int64_t most) const {
  return parse_option(*this, option,
                      [&](std::string_view value) { return parse_integer(value, least, most); });
}

std::optional<State> Arguments::state(std::string_view option) const {
  return parse_option(*this, option, parse_state);
}

std::vector<State> Arguments::states(std::string_view option) const {
  std::vector<State> states;
  options.each(option, [&](const std::string& list) {
    for_each_piece(list, ',',
                   [&](std::string_view word) { states.push_back(parse_state(trim(word))); });
  });
  return states;
}

}  // namespace muster::jobclient
