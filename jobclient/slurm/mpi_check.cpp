#include "jobclient/slurm/mpi_check.h"

#include <filesystem>

#include <fmt/core.h>
#include <unistd.h>

#include "common/os/file_io.h"
#include "common/os/host.h"
#include "common/text/text.h"
#include "common/text/usage_error.h"

namespace muster::slurm {
namespace {

/// The first bytes of a program or a script, which name the libraries that it uses.
std::string start_of_program(const std::filesystem::path& file, int access) {
  constexpr std::size_t bytes_with_libraries = 256 << 10;
  std::error_code missing;
  const bool is_there = is_regular_file(file, missing) && ::access(file.c_str(), access) == 0;
  return is_there ? read_part(file, 0, bytes_with_libraries) : "";
}

bool uses_mpi(const std::string& start) {
  const auto has = [text = '\n' + start](const char* part) { return text.find(part) != text.npos; };
  return start.starts_with("\177ELF") ? has("MPI_Init")
                                      : has("\nimport mpi4py") || has("\nfrom mpi4py");
}

bool is_mpi_program(const std::string& program) {
  Words places =
      program.find('/') == program.npos ? split(environment_variable("PATH"), ':') : Words{};
  places.emplace_back(".");
  for (const std::string& folder : places) {
    const std::string start =
        start_of_program(std::filesystem::path{folder} / program, R_OK | X_OK);
    if (!start.empty()) return uses_mpi(start);
  }
  return false;
}

/// The module or script that Python is to run, if that uses MPI.
std::string mpi_script_in(const Words& command) {
  bool is_for_python = false;
  for (std::size_t at = 0; at < command.size(); ++at) {
    const std::string& word = command[at];
    if (is_for_python && command[at - 1] == "-m") return word.starts_with("mpi4py") ? word : "";
    if (is_for_python && word.ends_with(".py"))
      return uses_mpi(start_of_program(word, R_OK)) ? word : "";
    is_for_python |= base_name(word).starts_with("python");
  }
  return {};
}

}  // namespace

void refuse_mpi_program(const Words& command) {
  const std::string program =
      is_mpi_program(command.front()) ? command.front() : mpi_script_in(command);
  if (program.empty()) return;
  throw UsageError(fmt::format(
      "{} is an MPI program, which srun cannot start; write mpirun in place of srun, or give "
      "--mpi=none for separate copies",
      quote(program)));
}

}  // namespace muster::slurm
