#include <exception>
#include <string>
#include <variant>
#include <vector>

#include <fcntl.h>
#include <unistd.h>

#include <muster/common/errors.h>
#include <muster/ipc/errors.h>

#include "jobclient/cli/command_line.h"
#include "jobclient/cli/context.h"
#include "jobclient/cli/interrupt.h"
#include "jobclient/commands/commands.h"
#include "jobclient/commands/companions.h"
#include "jobclient/display/console.h"
#include "jobclient/slurm/commands.h"

namespace muster::jobclient {
namespace {

ExitCode exit_code_for(const std::exception& error) {
  if (const auto* failure = dynamic_cast<const CommandFailure*>(&error)) return failure->code;
  if (dynamic_cast<const OutputClosed*>(&error) != nullptr) return ExitCode::output_closed;
  if (const auto* refusal = dynamic_cast<const ipc::RemoteError*>(&error)) {
    const bool bad_input = refusal->type() == errors::invalid_request ||
                           refusal->type() == errors::not_found ||
                           refusal->type() == errors::conflict;
    return bad_input ? ExitCode::bad_usage : ExitCode::no_service;
  }
  const auto* failed_call = dynamic_cast<const ipc::Error*>(&error);
  const bool no_service =
      failed_call != nullptr && failed_call->code() != ipc::ErrorCode::bad_request;
  return no_service ? ExitCode::no_service : ExitCode::bad_usage;
}

/// If one of them was closed, a socket would take its number and be sent what we print.
void occupy_standard_descriptors() {
  for (int descriptor = 0; descriptor <= STDERR_FILENO; ++descriptor) {
    if (fcntl(descriptor, F_GETFD) < 0) open("/dev/null", O_RDONLY);
  }
}

ExitCode execute(Console& console, std::vector<std::string> words) {
  const auto parsed = parse_command_line(std::move(words), all_commands());
  if (const auto* help = std::get_if<HelpText>(&parsed)) {
    console.print(help->text);
    return ExitCode::done;
  }
  const auto& [command, arguments, note] = std::get<CommandCall>(parsed);
  if (!note.empty()) console.warn(note);
  Context context(console, arguments);
  return command.run(context, arguments);
}

}  // namespace
}  // namespace muster::jobclient

int main(int argc, char** argv) {
  using namespace muster::jobclient;
  occupy_standard_descriptors();
  install_signal_handlers();
  Console console;
  try {
    if (run_as_companion(console, argv[0], {argv + 1, argv + argc})) return 0;
    if (const auto status =
            muster::slurm::run_as_slurm_command(console, argv[0], {argv + 1, argv + argc}))
      return *status;
    const ExitCode code = execute(console, {argv + 1, argv + argc});
    console.flush();
    return static_cast<int>(code);
  } catch (const std::exception& error) {
    console.report_failure(error.what());
    return static_cast<int>(exit_code_for(error));
  }
}
