#include "jobclient/slurm/options.h"

#include <algorithm>

#include <fmt/core.h>
#include <getopt.h>

#include "common/protocol/limits.h"
#include "common/text/text.h"
#include "common/text/units.h"

namespace muster::slurm {
namespace {

/// getopt_long() gives a flag's place in its table plus this, which no letter has.
constexpr int first_long_option = 256;

/// Flags as getopt_long() takes them.
struct GetoptTable {
  GetoptTable(std::span<const Flag> flags, Operands operands)
      : letters(operands == Operands::end_options ? "+:" : "-:") {
    names.reserve(flags.size());
    for (const Flag& flag : flags) {
      const int takes = flag.usage.ends_with('=')   ? required_argument
                        : flag.usage.ends_with('?') ? optional_argument
                                                    : no_argument;
      const int code = first_long_option + static_cast<int>(names.size());
      entries.push_back({names.emplace_back(flag.name()).c_str(), takes, nullptr, code});
      if (flag.letter != '\0') letters += flag.letter + std::string(takes, ':');
    }
    entries.push_back({});
  }

  std::string letters;
  Words names;
  std::vector<option> entries;
};

}  // namespace

std::string Options::text(std::string_view name) const {
  return has(name) ? values_.find(name)->second.back().text : "";
}

std::string Options::origin(std::string_view name) const {
  return has(name) ? values_.find(name)->second.back().origin : "";
}

Words Options::values(std::string_view name) const {
  Words all;
  if (has(name))
    std::ranges::transform(values_.find(name)->second, std::back_inserter(all), &Value::text);
  return all;
}

Words Options::list(std::string_view name) const {
  Words all;
  for (const std::string& value : values(name))
    std::ranges::move(split(value), std::back_inserter(all));
  return all;
}

std::optional<std::uint32_t> Options::count(std::string_view name) const {
  return read(name, [](const std::string& text) {
    return static_cast<std::uint32_t>(parse_integer(text, 1, limits::cpus));
  });
}

void Options::overlay(const Options& upper) {
  for (const auto& [name, values] : upper.values_) values_[name] = values;
}

void Options::blaming(std::string_view name, const std::function<void()>& read) const {
  try {
    read();
  } catch (const UsageError& error) {
    throw OptionError(fmt::format("{}--{}: {}", origin(name), name, error.what()));
  }
}

CommandLine parse_command_line(Words words, std::span<const Flag> flags, Operands operands,
                               const std::string& origin) {
  const GetoptTable table{flags, operands};
  words.emplace(words.begin());
  std::vector<char*> argv;
  for (std::string& word : words) argv.push_back(word.data());
  const int argc = static_cast<int>(argv.size());
  argv.push_back(nullptr);

  CommandLine line;
  ::optind = 0;
  for (int code = 0; (code = ::getopt_long(argc, argv.data(), table.letters.c_str(),
                                           table.entries.data(), nullptr)) != -1;) {
    const std::string value = ::optarg != nullptr ? ::optarg : "";
    if (code == 1) {
      line.operands.push_back(value);
      continue;
    }
    if (code == '?' || code == ':') {
      const bool is_letter = ::optopt > 0 && ::optopt < first_long_option;
      const std::string word =
          is_letter ? std::string{'-', static_cast<char>(::optopt)} : words[::optind - 1];
      throw OptionError(code == ':'
                            ? fmt::format("{}option {} requires an argument", origin, quote(word))
                            : fmt::format("{}unrecognized option {}", origin, quote(word)));
    }
    const Flag& flag = code >= first_long_option ? flags[code - first_long_option]
                                                 : *std::ranges::find(flags, code, &Flag::letter);
    if (!flag.refusal.empty()) {
      throw OptionError(
          fmt::format("{}--{} is not supported: {}", origin, flag.name(), flag.refusal));
    }
    line.options.add(flag.name(), {value, origin});
  }
  line.operands.insert(line.operands.end(), words.begin() + ::optind, words.end());
  return line;
}

Words split(std::string_view text, char separator) {
  Words pieces;
  for_each_piece(text, separator, [&pieces](std::string_view piece) {
    if (!trim(piece).empty()) pieces.emplace_back(trim(piece));
  });
  return pieces;
}

}  // namespace muster::slurm
