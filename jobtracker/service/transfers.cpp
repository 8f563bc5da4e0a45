#include "jobtracker/service/transfers.h"

#include <algorithm>
#include <cerrno>
#include <limits>

#include "common/job/output_flood.h"
#include "common/protocol/limits.h"
#include "common/text/text.h"
#include "common/text/units.h"
#include "jobtracker/base/remote_errors.h"
#include "jobtracker/base/storage_limit.h"
#include "jobtracker/listings/views.h"
#include "jobtracker/service/output_paths.h"

namespace muster::jobtracker {
namespace {

struct FoundAttempt {
  std::uint32_t number = 0;  ///< 0 if the task has none.
  AttemptRecord record;
  bool task_has_ended = false;
  std::vector<std::string> paths;  ///< Of the stream's file, if the request is to read one.
  bool owns_path = false;          ///< Whether the file at those paths is this attempt's.
  std::string user;
};

/// The last attempt that was told to commit has replaced the files of those before it.
bool owns_path(const TaskRecord& task, const AttemptRecord& attempt) {
  const AttemptState state = attempt.result.state;
  if (state == AttemptState::succeeded) return true;
  const auto last = std::ranges::find_if(task.attempts.rbegin(), task.attempts.rend(),
                                         &AttemptRecord::committing);
  return last != task.attempts.rend() && &*last == &attempt && state != AttemptState::lost;
}

std::vector<std::string> paths_of(StoreReader& store, const StoredJob& stored, TaskIndex index,
                                  const GetOutputRequest& request) {
  const JobDefinition& job = stored.definition;
  const Program program = store.own_program(job.id);
  if (program.stdout_path.empty() && program.stderr_path.empty()) return {};
  const ArraySpec array = current_array(job, stored.record);
  const bool has_item = job.item_list != ItemListId{} && index < array.items;
  return output_paths(program, array, request.task,
                      has_item ? ItemCursor(store).at(job.item_list, index) : Item{},
                      request.stream);
}

FoundAttempt find_attempt(StoreReader& store, const User& user, const GetOutputRequest& request) {
  TaskViewer viewer(store, user, request.job);
  require_control(user, request.job, viewer.job().definition.user);
  const TaskRecord task = viewer.record_of(request.task);

  const AttemptRecord* attempt = attempt_to_show(task);
  if (request.attempt) {
    const auto started = static_cast<std::uint64_t>(std::ranges::count_if(
        task.attempts, [](const AttemptRecord& each) { return each.started.has_value(); }));
    if (*request.attempt == 0 || *request.attempt > started) {
      throw Refusal(errors::not_found,
                    fmt::format("task {}.{} has no attempt {}; it has had {}", raw(request.job),
                                request.task, *request.attempt, plural(started, "attempt")));
    }
    attempt = &task.attempts[*request.attempt - 1];
  }
  if (attempt == nullptr) return {.task_has_ended = has_ended(task.state)};
  FoundAttempt found{.number = static_cast<std::uint32_t>(attempt - task.attempts.data()) + 1,
                     .record = *attempt,
                     .owns_path = owns_path(task, *attempt),
                     .user = viewer.job().definition.user};
  if (request.from_files) found.paths = paths_of(store, viewer.job(), task.index, request);
  return found;
}

const StreamResult& stream_of(const AttemptResult& result, Stream stream) {
  return stream == Stream::out ? result.out : stream == Stream::err ? result.err : result.collected;
}

std::uint64_t chunk_limit(const GetOutputRequest& request) {
  return std::clamp<std::uint64_t>(request.limit, 1, max_chunk_bytes);
}

/// For a stream that goes to a path. `find_again()` looks the attempt up anew.
template <class Find>
GetOutputReply read_at_tracker(OutputReads& reads, const GetOutputRequest& request,
                               const FoundAttempt& found, const Find& find_again) {
  const AttemptRecord& attempt = found.record;
  GetOutputReply reply{.attempt = found.number, .path = found.paths.front()};
  if (!attempt.live() && !found.owns_path) {
    const AttemptResult& end = attempt.result;
    reply.complete = end.state == AttemptState::failed && !end.exit_code && !end.signal;
    if (!reply.complete) {  // Otherwise its command never started.
      reply.unreadable =
          fmt::format("the output of attempt {} was not kept under that name", found.number);
    }
    return reply;
  }

  OutputReadResult result = reads.read(
      attempt.tracker, {.launch = attempt.launch,
                        .stream = request.stream,
                        .paths = found.owns_path ? found.paths : std::vector<std::string>{},
                        .offset = request.offset,
                        .limit = chunk_limit(request),
                        .file_stamp = stream_of(attempt.result, request.stream).file_stamp,
                        .owner = {.name = found.user}});
  if (!result.found && attempt.live()) {
    // Its file may have been renamed or dropped since the look-up. If not, it is yet to be made.
    const FoundAttempt later = find_again(found.number);
    if (!later.record.live() || later.owns_path != found.owns_path) {
      return read_at_tracker(reads, request, later, find_again);
    }
  }
  if (!result.found && result.error.empty() && found.owns_path) {
    result.error = "the file has been moved or removed";
  }
  reply.data = std::move(result.data);
  reply.unreadable = std::move(result.error);
  reply.complete =
      !attempt.live() && reply.unreadable.empty() && reply.data.size() < chunk_limit(request);
  return reply;
}

/// Waits for the core's consent. Tasktrackers give up on a RemoteError, and retry any other.
template <class T>
void await_consent(ipc::Future<T> consent) {
  try {
    std::move(consent).get();
  } catch (const Refusal& refusal) {
    throw to_remote(refusal);
  } catch (const ipc::RemoteError&) {
    throw;
  } catch (const ipc::Error& error) {
    throw ipc::Unavailable(error.what());
  }
}

/// The submit would be refused too, but only after the whole file had been sent and stored.
void require_storage_for_file(StoreThread& store, const Users& users, std::uint64_t size) {
  const std::string user = users.caller().name;
  const UserLimits limits = users.limits_of(user);
  if (!limits.max_stored) return;
  store
      .read([=](StoreReader& reader) {
        require_storage(user, limits, reader.bytes_stored_by(user), size);
        return Empty{};
      })
      .get();
}

}  // namespace

PutOutputReply Transfers::put_output(PutOutputRequest request) {
  const std::string upload = fmt::format("output {} {} {}", raw(request.launch),
                                         static_cast<int>(request.stream), users_.caller().name);
  // A discard comes after every chunk that is being written.
  if (request.discard) {
    order_.in_turn(upload, UINT64_MAX, [&] {
      write_output(request);
      return UINT64_MAX;
    });
    return {};
  }
  return {order_.in_turn(upload, request.offset, [&] { return write_output(request); })};
}

std::uint64_t Transfers::write_output(const PutOutputRequest& request) {
  if (request.store != identity_) {
    throw ipc::RemoteError(errors::conflict, "the attempt belongs to another store");
  }
  if (const User caller = users_.caller(); caller.role != Role::admin) {
    await_consent(job_tracker_.with_driver([caller, job = request.job, launch = request.launch,
                                            discard = request.discard](CoreDriver& driver) {
      driver.core().allow_put_output(caller, job, launch, discard);
    }));
  }
  const OutputFiles& outputs = store_.files().outputs();
  const auto stored_job = [this, id = request.job] {
    return store_.read([id](StoreReader& store) { return store.job(id); }).get();
  };
  if (!for_caller([&] { return outputs.has_any_of(request.job); }) && !stored_job()) {
    throw to_remote(no_such_job(request.job));
  }

  const OutputName name{request.job, request.launch, request.stream};
  const auto free_space = [&] {
    for_caller(
        [&] { return outputs.empty_if_shorter(name, std::numeric_limits<std::uint64_t>::max()); });
  };
  if (request.discard) {
    free_space();
    return 0;
  }

  const std::uint64_t size = request.offset + request.data.size();
  std::string problem = store_.no_room_message();
  if (store_.has_room()) {
    const std::filesystem::space_info disk = store_.output_disk();
    // Half a chunk would take the last of the room, which the store needs for a kill.
    if (!floods_disk(size, disk) && request.data.size() <= disk.available) {
      try {
        return outputs.write(name, request.offset, request.data);
      } catch (const std::system_error& error) {
        problem = error.what();
        const int code = error.code().value();
        if (code != ENOSPC && code != EDQUOT && code != EFBIG) throw ipc::Unavailable(problem);
      } catch (const StoreError& error) {
        problem = error.what();
        if (error.cause() != StoreError::Cause::full) throw ipc::Unavailable(problem);
      }
    }
    if (is_large_output(size, disk)) {
      free_space();
      throw ipc::RemoteError(errors::conflict,
                             fmt::format("at {} it would fill the jobtracker's disk; send it to a "
                                         "file with --stdout or --stderr",
                                         format_size(size)));
    }
  }

  // A job ends only once its output is stored, and is forgotten only once it has ended. So a job
  // that was killed must not wait for room.
  const auto give_up = [&] { return outputs.empty_if_shorter(name, size); };
  if (const auto job = stored_job(); job && job->record.killed && for_caller(give_up)) {
    throw ipc::RemoteError(errors::conflict, "the job was killed, and " + problem);
  }
  throw ipc::Unavailable(problem);
}

GetOutputReply Transfers::get_output(GetOutputRequest request) {
  if (const std::uint64_t token = ipc::current_call().fencing_token;
      token != 0 && token != raw(identity_)) {
    throw ipc::Fenced("the jobtracker has another store now");
  }
  const auto find = [this, user = users_.caller(), request](std::optional<std::uint32_t> number) {
    GetOutputRequest wanted = request;
    wanted.attempt = number;
    return store_
        .list(request.job,
              [user, wanted](StoreReader& store) { return find_attempt(store, user, wanted); })
        .get();
  };
  const FoundAttempt found = find(request.attempt);
  if (found.number == 0) return {.complete = found.task_has_ended};
  if (!found.paths.empty()) return read_at_tracker(reads_, request, found, find);
  const AttemptRecord& attempt = found.record;

  const OutputFiles& outputs = store_.files().outputs();
  const OutputName name{request.job, attempt.launch, request.stream};
  const auto from_file = [&](std::uint64_t limit) {
    return for_caller([&] { return outputs.read(name, request.offset, limit); });
  };
  const std::uint64_t limit = chunk_limit(request);
  const StreamResult& stream = stream_of(attempt.result, request.stream);
  GetOutputReply reply{.attempt = found.number};

  // Without a result, there is only what was uploaded while the attempt ran.
  if (attempt.live() || (stream.size == 0 && attempt.result.state != AttemptState::succeeded)) {
    reply.data = from_file(limit);
    reply.complete = !attempt.live() && reply.data.size() < limit;
    return reply;
  }

  const std::uint64_t left = stream.size - std::min(stream.size, request.offset);
  const std::uint64_t length = std::min(limit, left);
  if (length > 0)
    reply.data =
        stream.data.empty() ? from_file(length) : stream.data.substr(request.offset, length);
  if (reply.data.size() < length) {
    for_caller([&] { outputs.require_size(name, stream.size); });
    throw ipc::Unavailable("the output file changed while it was read");
  }
  reply.complete = length == left;
  return reply;
}

FindFilesReply Transfers::find_files(FindFilesRequest request) {
  if (request.sha256s.size() > limits::shipped_files) {
    throw ipc::RemoteError(
        errors::invalid_request,
        fmt::format("one call asks after at most {} files", limits::shipped_files));
  }
  const std::uint64_t client = ipc::current_call().client_id;
  return {for_caller(
      [&] { return store_.files().owners().find(users_.caller(), request.sha256s, client); })};
}

PutFileReply Transfers::put_file(PutFileRequest request) {
  const std::string upload = fmt::format("file {} {}", request.upload, users_.caller().name);
  return {order_.in_turn(upload, request.offset, [&] { return write_file(request); })};
}

std::uint64_t Transfers::write_file(const PutFileRequest& request) {
  if (!store_.has_room()) throw ipc::Unavailable(store_.no_room_message());
  if (request.offset == 0) require_storage_for_file(store_, users_, request.size);
  // Not retried: the upload has been dropped, and would only fill the disk again.
  const auto no_room = [](const std::exception& error) {
    return ipc::RemoteError(errors::conflict, fmt::format("the jobtracker {}", error.what()));
  };
  try {
    return store_.files().owners().put(users_.caller(), request, ipc::current_call().client_id);
  } catch (const Refusal& refusal) {
    throw to_remote(refusal);
  } catch (const std::system_error& error) {
    throw no_room(error);
  } catch (const StoreError& error) {
    if (error.cause() == StoreError::Cause::full) throw no_room(error);
    throw ipc::Unavailable(error.what());
  }
}

GetFileReply Transfers::get_file(GetFileRequest request) {
  if (User caller = users_.caller(); caller.role != Role::admin)
    await_consent(job_tracker_.allow_get_file(std::move(caller), request.sha256));
  const std::uint64_t limit = std::min(request.limit, max_chunk_bytes);
  return {for_caller(
      [&] { return store_.files().shipped().read(request.sha256, request.offset, limit); })};
}

}  // namespace muster::jobtracker
