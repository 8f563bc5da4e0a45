/// The environment variables that have a meaning to Muster. Pure functions.
#pragma once

#include <array>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

namespace muster {

/// The NAME of "NAME=value".
inline std::string_view variable_name(std::string_view entry) {
  return entry.substr(0, entry.find('='));
}

/// A pattern that ends in `*` matches every name that begins with the rest.
bool matches_any(std::string_view name, std::initializer_list<std::string_view> patterns);

/// Whether the variable says which of a machine's GPUs a program may use, or how they are numbered.
bool describes_gpus(std::string_view name);

/// Whether the variable describes a machine or an allocation, as TMPDIR does. A task gets its
/// tasktracker's value, and never its submitter's.
bool describes_machine(std::string_view name);

/// Whether the tasktracker sets the variable for each task.
bool describes_task(std::string_view name);

/// Whether the variable is one by which a task with nodes tells MPI or PyTorch of them.
bool describes_nodes(std::string_view name);

/// Names the file that has `Program::script`.
inline constexpr const char* script_variable = "MUSTER_SCRIPT";

/// The resource whose units are also named in one of the variables below.
inline constexpr const char* gpu_resource = "gpu";
/// NVIDIA's list. Its numbers mean other cards under another `cuda_order_variable`.
inline constexpr const char* cuda_variable = "CUDA_VISIBLE_DEVICES";
inline constexpr const char* cuda_order_variable = "CUDA_DEVICE_ORDER";
/// AMD's list. `hip_variable`, or else `cuda_variable`, picks from it by position.
inline constexpr const char* rocr_variable = "ROCR_VISIBLE_DEVICES";
inline constexpr const char* hip_variable = "HIP_VISIBLE_DEVICES";
inline constexpr std::string_view gpu_variable_refusal =
    "the job sets CUDA_VISIBLE_DEVICES, ROCR_VISIBLE_DEVICES or HIP_VISIBLE_DEVICES, but a "
    "tasktracker that offers GPUs chooses them for each task; leave it out, and ask for GPUs with "
    "--gpus N";

/// Whether one of the "NAME=value" entries names GPUs in one of those lists.
bool chooses_gpus(const std::vector<std::string>& entries);

/// Without these, numerical libraries start a thread for each core of the machine, in every task.
inline constexpr std::array thread_variables{
    "OMP_NUM_THREADS",     "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS",  "BLIS_NUM_THREADS",
    "NUMEXPR_NUM_THREADS", "NUMBA_NUM_THREADS",    "RAYON_NUM_THREADS"};

}  // namespace muster
