#include "tests/tasktracker/mapreduce/local_job.h"

#include <csignal>

#include <fcntl.h>

#include "common/os/file_io.h"

namespace muster::mapreduce {

LocalJob::LocalJob(MapReduce job) : order{.job = id, .program = std::move(job)} {
  order.program.shuffle_key = std::string(32, 'k');
  order.reducers = streaming::read_settings(order.program).reducers;
  server.emplace(service, std::vector{ipc::Address::tcp("127.0.0.1", 0)});
  std::filesystem::current_path(folder.path());
  sigset_t signals;
  ::sigemptyset(&signals);
  ::sigaddset(&signals, SIGPIPE);
  ::pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

LocalJob::~LocalJob() { std::filesystem::current_path(home_); }

void LocalJob::add_split(const std::string& bytes, const std::string& path, std::uint64_t offset) {
  const std::string name = "split-" + std::to_string(splits.size());
  splits.push_back({path, offset, bytes.size(), folder.write(name, bytes)});
}

std::string LocalJob::run_task(const Order& task) {
  const Descriptor part = open_file(folder / "part", O_WRONLY | O_CREAT | O_TRUNC);
  const Descriptor errors = open_file(folder / "log", O_WRONLY | O_CREAT | O_APPEND);
  const auto receive = [this](const StatusUpdate& update) {
    for (const auto& [name, amount] : update.increments) counters[name] += amount;
    status = update.status.value_or(status);
  };
  Reporter reporter{receive, errors.get()};
  TaskContext context{task, reporter, part.get()};
  adjust(context.settings);
  if (task.split) {
    run_map(context);
  } else {
    run_reduce(context, service);
  }
  reporter.flush();
  log = folder.read("log");
  return folder.read("part");
}

Parts LocalJob::run_maps() {
  order.maps = splits.size();
  order.remote = {{{server->addresses().front().to_string()}}};
  Parts parts;
  for (std::uint64_t index = 0; index < splits.size(); ++index) {
    Order task = order;
    task.index = index;
    task.split = splits[index];
    task.file_prefix = folder / std::to_string(index);
    parts.push_back(run_task(task));

    const MapOutput output{index + 1, LaunchId{100 + index}};
    const std::string path = map_output_path(task.file_prefix);
    if (index % 2 == 0) {
      order.local.push_back({output, path});
    } else {
      server->keep({id, order.program.shuffle_key, order.reducers}, output.launch, {path});
      order.remote.front().outputs.push_back(output);
    }
  }
  return parts;
}

Parts LocalJob::run_reduces() {
  Parts parts;
  order.file_prefix = folder / "reduce";
  for (order.index = 0; order.index < order.reducers; ++order.index) {
    parts.push_back(run_task(order));
  }
  return parts;
}

Parts LocalJob::run() {
  const Parts of_maps = run_maps();
  return order.reducers == 0 ? of_maps : run_reduces();
}

Failure LocalJob::failure_of(const std::function<void()>& work) {
  try {
    work();
  } catch (const TaskError& error) {
    return error.failure;
  } catch (const std::runtime_error& error) {
    return {error.what()};
  }
  throw std::logic_error("it did not fail");
}

std::int64_t LocalJob::counter(const std::string& name) const {
  return counters.at(std::string{streaming::framework_counters} + "/" + name);
}

}  // namespace muster::mapreduce
