/// Opens the paths of `--stdout`, `--stderr` and `--log` as a shell's `>` and `>>` would, from the
/// present folder. Blocking, for a runner. A refusal throws std::runtime_error with the path.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "common/os/file_io.h"
#include "tasktracker/process/attempt_files.h"
#include "tasktracker/process/attempt_messages.h"

namespace muster::tasktracker {

/// Where a path leads. With nothing set, the stream goes to the jobtracker.
struct OutputTarget {
  bool discarded = false;
  std::optional<Stream> own_stream;  ///< For /dev/stdout and /dev/stderr, by whatever name.
  std::filesystem::path file;        ///< Absolute, and free of symbolic links.

  bool operator==(const OutputTarget&) const = default;
};

OutputTarget resolve_output(const std::string& path);

struct OpenOutput {
  Descriptor descriptor;
  std::optional<StagedFile> staged;  ///< None for a device, which is written to directly.
};

/// The name of an attempt's staged file, which a later attempt on any machine can work out.
std::filesystem::path draft_of(const std::filesystem::path& file, const std::string& draft_id,
                               Stream stream);

/// Makes `draft`, and the folders that it needs. `stream_file` is made to lead to it.
OpenOutput stage_output(const std::filesystem::path& file, const std::filesystem::path& draft,
                        const std::filesystem::path& stream_file, DraftLinks& links);

Descriptor open_log(const std::string& path);

}  // namespace muster::tasktracker
