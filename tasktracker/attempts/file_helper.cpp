#include "tasktracker/attempts/file_helper.h"

#include <cstdlib>
#include <map>

#include <sys/prctl.h>
#include <unistd.h>

#include "tasktracker/attempts/committer.h"
#include "tasktracker/attempts/output_reader.h"
#include "tasktracker/attempts/spare_checker.h"
#include "tasktracker/isolation/spawner_messages.h"
#include "tasktracker/process/file_access.h"
#include "tasktracker/process/packet.h"
#include "tasktracker/shipping/sandbox_operations.h"

namespace muster::tasktracker {
namespace {

template <class Operation>
std::string run_encoded(const std::string& arguments, FileContext& context) {
  return ipc::to_binary(ipc::from_binary<Operation>(arguments)(context));
}

template <class... Operations>
auto by_name() {
  return std::map<std::string, decltype(&run_encoded<OpenFile>)>{
      {Operations::name, run_encoded<Operations>}...};
}

}  // namespace

int run_file_helper() {
  ::prctl(PR_SET_NAME, file_helper_name);
  ::prctl(PR_SET_DUMPABLE, 0);  // Its user's processes cannot look into it, or steer it.
  const auto operations =
      by_name<OpenFile, RemoveFiles, SyncDrafts, CommitFiles, SyncFolder, ReadOutputFile,
              MakeSandbox, PlaceFile, FindOwnFile, CollectFiles, FindUpToDate>();
  send_packet(STDIN_FILENO, ipc::to_binary(HelperReply{}));
  while (std::optional<Packet> packet = receive_packet(STDIN_FILENO)) {
    FileContext context{std::move(packet->file)};
    HelperReply reply;
    try {
      const auto request = ipc::from_binary<HelperRequest>(packet->bytes);
      reply.result = operations.at(request.operation)(request.arguments, context);
    } catch (const std::exception& error) {
      reply = HelperReply::of(error);
    }
    send_packet(STDIN_FILENO, ipc::to_binary(reply), context.file);
  }
  return EXIT_SUCCESS;
}

}  // namespace muster::tasktracker
