/// Blocking file operations, for any thread. Each throws `std::system_error` with a message that
/// names the path and the cause: "cannot write /a/b: No space left on device".
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <limits>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include <fcntl.h>
#include <sys/types.h>

namespace muster {

/// Owns a file descriptor, or nothing.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int number) : number_{number} {}
  Descriptor(Descriptor&& other) noexcept : number_{other.release()} {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    reset(other.release());
    return *this;
  }
  ~Descriptor() { reset(); }

  [[nodiscard]] int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }

  [[nodiscard]] int release() { return std::exchange(number_, -1); }
  void reset(int number = -1);

 private:
  int number_ = -1;
};

struct Pipe {
  Descriptor read;
  Descriptor write;
};

/// Throws for the present `errno`: "cannot ACTION PATH: CAUSE". The path may be left out.
[[noreturn]] void throw_errno(std::string_view action, const std::filesystem::path& path = {});

/// Like every descriptor made here, both ends are closed on exec.
Pipe make_pipe();
Descriptor open_file(const std::filesystem::path& path, int flags, mode_t mode = 0600);

inline constexpr std::size_t any_size = std::numeric_limits<std::size_t>::max();

/// Read to the end; more than `max_bytes` is an error. `name` serves the error message.
std::string read_all(int descriptor, const std::filesystem::path& name,
                     std::size_t max_bytes = any_size);
std::string read_file(const std::filesystem::path& path, std::size_t max_bytes = any_size);

/// Takes the pieces of a stream, in order.
using ByteSink = std::function<void(std::string_view)>;
/// Gives `sink` the file's bytes from `offset` to its end.
void copy_to(const ByteSink& sink, const Descriptor& file, std::uint64_t offset,
             const std::string& name);

/// Fills `room` from `offset` on. Returns how many bytes it read: fewer only where the file ends.
std::size_t read_at(int descriptor, std::uint64_t offset, std::span<char> room,
                    const std::filesystem::path& name);
/// At most `limit` bytes from `offset` on; fewer where the file ends.
std::string read_part(const std::filesystem::path& path, std::uint64_t offset, std::uint64_t limit);

void write_all(int descriptor, std::string_view bytes, const std::filesystem::path& name);

/// What the hidden name of a file begins with, until the file is whole and takes its real name.
inline constexpr const char* draft_prefix = ".muster-";

/// A new, hidden name in the folder, for a file that takes its real name once it is whole.
std::filesystem::path new_draft_in(const std::filesystem::path& folder);
bool is_draft(const std::filesystem::path& path);

/// Readers, and a crash, see the old contents or the new. The new are on disk when this returns.
void write_file_durably(const std::filesystem::path& path, std::string_view bytes,
                        mode_t mode = 0600);

void sync_file(int descriptor, const std::filesystem::path& name);

/// Puts the folder's list of names on disk, which syncing a file in it does not.
void sync_folder(const std::filesystem::path& folder);

/// Makes the folder, and those above it that are missing, durably.
void make_folder(const std::filesystem::path& folder, mode_t mode = 0777);
inline void make_private_folder(const std::filesystem::path& folder) { make_folder(folder, 0700); }

/// Removes a file or a folder, whatever the permissions of its parts. Follows no link, and does not
/// throw: what cannot be removed stays. A relative path starts at the open folder `base`.
void remove_tree(const std::filesystem::path& path, int base = AT_FDCWD);

}  // namespace muster
