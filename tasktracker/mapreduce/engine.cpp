#include "tasktracker/mapreduce/engine.h"

#include <csignal>
#include <cstdio>
#include <cstdlib>

#include <fcntl.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <muster/ipc/binary_archive.h>
#include <muster/ipc/proxy.h>

#include "common/os/file_io.h"
#include "tasktracker/mapreduce/aggregator.h"
#include "tasktracker/mapreduce/byte_buffer.h"
#include "tasktracker/mapreduce/fetcher.h"
#include "tasktracker/mapreduce/tasks.h"

namespace muster::mapreduce {
namespace {

std::string required_variable(const char* name) {
  if (const char* value = std::getenv(name)) return value;
  throw std::runtime_error("only a tasktracker can start this");
}

/// Blocks SIGPIPE. Ignoring it would not do, because a command would inherit that.
void block_broken_pipes() {
  sigset_t signals;
  ::sigemptyset(&signals);
  ::sigaddset(&signals, SIGPIPE);
  ::pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

std::optional<Failure> carry_out(const Order& order, Reporter& reporter, ipc::RpcService& service) {
  try {
    const TaskContext context{order, reporter, STDOUT_FILENO};
    if (order.split) {
      run_map(context);
    } else {
      run_reduce(context, service);
    }
    reporter.progress(1);
    reporter.flush();
    return std::nullopt;
  } catch (const TaskError& error) {
    return error.failure;
  } catch (const BadRecord& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return Failure{"aggregate cannot take a record, which the task's stderr names"};
  } catch (const std::bad_alloc&) {
    return Failure{"it ran out of memory; lower io.sort.mb"};
  } catch (const std::exception& error) {
    return Failure{error.what()};
  }
}

int serve_order() {
  const std::string token = required_variable(umbilical_token_variable);
  const ipc::Target daemon = umbilical_target();
  const auto order = ipc::from_binary<Order>(read_all(STDIN_FILENO, "the order"));
  ipc::RpcService service;
  const ipc::Proxy<TaskUmbilicalProtocol> umbilical{service, daemon};
  const auto send = [&](StatusUpdate update) {
    update.token = token;
    umbilical.call<&TaskUmbilicalProtocol::status_update>(std::move(update));
  };
  Reporter reporter{send, STDERR_FILENO};
  std::optional<Failure> failure = carry_out(order, reporter, service);
  if (!failure) return EXIT_SUCCESS;
  ipc::Proxy<EngineProtocol>{service, daemon}.call<&EngineProtocol::report_failure>(
      {token, std::move(*failure)});
  reporter.flush();
  return EXIT_FAILURE;
}

}  // namespace

int run_engine() {
  try {
    ::prctl(PR_SET_NAME, engine_name);
    ::fcntl(STDOUT_FILENO, F_SETPIPE_SZ, 2 * block_bytes);
    block_broken_pipes();
    return serve_order();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s: %s\n", engine_name, error.what());
    return EXIT_FAILURE;
  }
}

}  // namespace muster::mapreduce
