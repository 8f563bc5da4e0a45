#include "tasktracker/process/worker.h"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <ctime>
#include <stdexcept>

#include <sys/socket.h>

#include "tasktracker/process/packet.h"
#include "tasktracker/process/spawn.h"

namespace muster::tasktracker {
namespace {

constexpr std::uint32_t longest_call_error = 4096;

void append_size(std::string& bytes, std::size_t size) {
  const auto number = static_cast<std::uint32_t>(size);
  bytes.append(reinterpret_cast<const char*>(&number), sizeof number);
}

}  // namespace

Worker::Worker(JobContext& job, const TaskSetup& task)
    : folder_(task.call.value().folder), pipes_{job.take_pipe(), job.take_pipe()} {
  SocketPair ends = make_socket_pair();
  std::vector<std::string> env = task.env;
  env.push_back(std::string{call_files_variable} + '=' + folder_);
  process_ = spawn_task(task.argv, job.setup().env, env,
                        {ends.theirs.get(), pipes_[0].write.get(), pipes_[1].write.get()},
                        {.limits = job.limits(), .shell = job.setup().shell.c_str()});
  socket_ = std::move(ends.ours);
  if (clockid_t clock{}; ::clock_getcpuclockid(process_, &clock) == 0) clock_ = clock;
}

void Worker::send(const TaskSetup& task) {
  const std::string& data = task.call.value().data;
  std::string variables;
  for (const std::string& entry : task.env) variables.append(entry).push_back('\0');
  append_size(unsent_, variables.size());
  append_size(unsent_, data.size());
  unsent_.append(variables).append(data);
  flush();
}

/// That the worker is gone shows when its process ends, and not here.
void Worker::flush() {
  const ssize_t count =
      ::send(socket_.get(), unsent_.data(), unsent_.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
  if (count >= 0) unsent_.erase(0, static_cast<std::size_t>(count));
  if (count < 0 && errno != EAGAIN) unsent_.clear();
}

void Worker::fill() {
  std::array<char, 256 << 10> buffer;
  const ssize_t count = ::recv(socket_.get(), buffer.data(), buffer.size(), MSG_DONTWAIT);
  if (count > 0) received_.append(buffer.data(), static_cast<std::size_t>(count));
  if (count == 0 || (count < 0 && errno != EAGAIN)) socket_.reset();
}

bool Worker::begin_reply(OutputSink& collected) {
  Header header;
  if (received_.size() < sizeof header) return false;
  std::memcpy(&header, received_.data(), sizeof header);
  if (header.outcome > static_cast<std::uint32_t>(CallOutcome::ready) ||
      header.error_bytes > longest_call_error ||
      (ready_ && static_cast<CallOutcome>(header.outcome) == CallOutcome::ready)) {
    throw std::runtime_error("its worker sent something that is not a reply");
  }
  if (received_.size() < sizeof header + header.error_bytes) return false;
  reply_ = {static_cast<CallOutcome>(header.outcome),
            received_.substr(sizeof header, header.error_bytes)};
  received_.erase(0, sizeof header + header.error_bytes);
  result_left_ = header.result_bytes;
  if (result_left_ > 0) {
    result_.emplace([&collected](std::string_view bytes) { collected.write(bytes); });
    result_->begin({.name = call_result_name, .size = result_left_});
  }
  return true;
}

std::optional<CallReply> Worker::receive(OutputSink& collected) {
  fill();
  if (!reply_ && !begin_reply(collected)) return std::nullopt;
  if (result_) {
    const std::string_view piece = std::string_view{received_}.substr(0, result_left_);
    result_->add(piece);
    result_left_ -= piece.size();
    received_.erase(0, piece.size());
    if (result_left_ > 0) return std::nullopt;
    result_->end();
    result_.reset();
  }
  ready_ |= reply_.value().outcome == CallOutcome::ready;
  return std::exchange(reply_, {});
}

Duration Worker::take_cpu_time() {
  timespec used{};
  if (!clock_ || ::clock_gettime(*clock_, &used) != 0) return {};
  const auto total = std::chrono::duration_cast<Duration>(std::chrono::seconds{used.tv_sec} +
                                                          std::chrono::nanoseconds{used.tv_nsec});
  return total - std::exchange(cpu_time_, total);
}

}  // namespace muster::tasktracker
