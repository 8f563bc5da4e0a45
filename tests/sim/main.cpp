// The `simulate` program.
#include <algorithm>
#include <chrono>
#include <csignal>
#include <limits>
#include <string_view>
#include <vector>

#include <boost/describe/enumerators.hpp>
#include <boost/mp11/algorithm.hpp>
#include <fmt/core.h>
#include <unistd.h>

#include "common/os/random.h"
#include "common/text/units.h"
#include "common/text/usage_error.h"
#include "tests/sim/simulation.h"

namespace muster::sim {
namespace {

constexpr std::string_view usage =
    R"(usage: simulate seeds FIRST LAST       run these seeds
       simulate cover FIRST LAST       the same, and fail if something never occurred in them
       simulate for DURATION [FIRST]   run seeds for that long, from FIRST or a random one on
       simulate replay SEED            print one seed's trace
)";

constexpr std::size_t most_failures = 10;

/// For the handler of a fatal signal, which can do no more than write it.
std::string last_words;

void on_fatal_signal(int signal) {
  std::ignore = ::write(STDERR_FILENO, last_words.data(), last_words.size());
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

/// Returns whether each has occurred.
template <class Kind>
bool print_tallies(std::string_view title, Tallies& tallies) {
  bool all = true;
  fmt::print("\n{}\n", title);
  boost::mp11::mp_for_each<boost::describe::describe_enumerators<Kind>>([&](auto one) {
    fmt::print("  {:<24}{:>12}\n", one.name, tallies[one.value]);
    all = all && tallies[one.value] > 0;
  });
  return all;
}

struct Batch {
  std::uint64_t first = 0;
  std::uint64_t last = std::numeric_limits<std::uint64_t>::max();
  std::chrono::steady_clock::time_point deadline = std::chrono::steady_clock::time_point::max();
  bool must_cover = false;
};

int run_seeds(const Batch& batch) {
  std::signal(SIGSEGV, on_fatal_signal);
  std::signal(SIGABRT, on_fatal_signal);
  Tallies tallies;
  std::vector<std::uint64_t> steps;
  std::size_t failures = 0;
  std::uint64_t seed = batch.first;
  do {
    last_words = fmt::format("seed {} crashed\n", seed);
    const Verdict verdict = simulate(seed, tallies, nullptr);
    steps.push_back(verdict.steps);
    if (verdict.violation.empty()) continue;
    ++failures;
    fmt::print(stderr, "seed {} FAILED: {}\n", seed, verdict.violation);
  } while (++seed <= batch.last && failures < most_failures &&
           std::chrono::steady_clock::now() < batch.deadline);

  std::ranges::sort(steps);
  fmt::print("{} seeds from {}: {} failed; median {} steps, most {}\n", steps.size(), batch.first,
             failures, steps[steps.size() / 2], steps.back());
  bool covered = print_tallies<Fault>("faults", tallies);
  covered &= print_tallies<Row>("rows of the reconciliation table", tallies);
  covered &= print_tallies<Feature>("features", tallies);
  covered &= print_tallies<Holding>("what tasks hold", tallies);
  if (failures > 0) fmt::print(stderr, "`simulate replay SEED` shows what happened\n");
  if (batch.must_cover && !covered) fmt::print(stderr, "something above never occurred\n");
  return failures > 0 || (batch.must_cover && !covered) ? 1 : 0;
}

int replay(std::uint64_t seed) {
  // So that a crash loses none of the trace.
  std::setvbuf(stdout, nullptr, _IOLBF, BUFSIZ);
  Tallies tallies;
  const Verdict verdict = simulate(seed, tallies, stdout);
  fmt::print("seed {}, after {} steps: {}\n", seed, verdict.steps,
             verdict.violation.empty() ? "passed" : "FAILED: " + verdict.violation);
  return verdict.violation.empty() ? 0 : 1;
}

int run_command(const std::vector<std::string_view>& words) {
  const std::string_view command = words.empty() ? "" : words[0];
  const auto seed = [&words](std::size_t place) {
    return static_cast<std::uint64_t>(
        parse_integer(words[place], 0, std::numeric_limits<std::int64_t>::max()));
  };
  if (command == "replay" && words.size() == 2) return replay(seed(1));
  if ((command == "seeds" || command == "cover") && words.size() == 3) {
    return run_seeds({.first = seed(1), .last = seed(2), .must_cover = command == "cover"});
  }
  if (command == "for" && (words.size() == 2 || words.size() == 3)) {
    return run_seeds({.first = words.size() == 3 ? seed(2) : random_number() % 1'000'000'000'000,
                      .deadline = std::chrono::steady_clock::now() + parse_duration(words[1])});
  }
  fmt::print(stderr, "{}", usage);
  return 2;
}

}  // namespace
}  // namespace muster::sim

int main(int argc, char** argv) {
  try {
    return muster::sim::run_command({argv + 1, argv + argc});
  } catch (const muster::UsageError& error) {
    fmt::print(stderr, "simulate: {}\n", error.what());
    return 2;
  }
}
