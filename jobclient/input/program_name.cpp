/// check_program_name() of submit_checks.h.
#include <fmt/core.h>

#include "common/os/programs.h"
#include "jobclient/input/submit_checks.h"

namespace muster::jobclient {

std::string check_program_name(const JobSpec& spec, const Submitter& submitter) {
  const Program& program = spec.program;
  if (program.command.empty()) return "";
  const std::string& name = program.command.front();
  if (const std::size_t sign = name.find('=');
      sign != name.npos && name.find_first_of("/ {") > sign) {
    return fmt::format("the command begins with {0}=; to set a variable, write --env {0}=VALUE",
                       printable(name.substr(0, sign)));
  }
  const std::filesystem::path file = std::filesystem::path(program.cwd) / name;
  std::error_code missing;
  if (name.find('/') != name.npos || !is_regular_file(file, missing) ||
      is_program(name, submitter.variable("PATH").value_or(""))) {
    return "";
  }
  return fmt::format("{} is not in your PATH; for the file in this folder, write ./{}{}",
                     quote(name), name,
                     is_program(file.native(), "") ? "" : " and make it executable");
}

}  // namespace muster::jobclient
