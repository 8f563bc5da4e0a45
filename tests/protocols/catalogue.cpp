#include "tests/protocols/catalogue.h"

#include <bit>

#include <muster/common/admin_operations_protocol.h>
#include <muster/common/allocation_protocol.h>
#include <muster/common/backup_protocol.h>
#include <muster/common/dashboard_protocol.h>
#include <muster/common/job_submission_protocol.h>
#include <muster/common/monitoring_protocol.h>
#include <muster/common/refresh_authorization_policy_protocol.h>
#include <muster/common/transfer_protocol.h>
#include <muster/common/user_management_protocol.h>
#include <muster/ipc/detail/method.h>
#include <muster/ipc/reflection.h>

#include "common/protocol/inter_tracker_protocol.h"
#include "common/protocol/node_protocol.h"
#include "common/protocol/output_read_protocol.h"
#include "common/protocol/shuffle_protocol.h"
#include "common/protocol/standby_protocol.h"
#include "common/protocol/task_umbilical_protocol.h"
#include "tests/protocols/walker.h"

namespace muster::protocols {
namespace {

namespace detail = ipc::detail;

template <class T>
class MessageOf final : public Message {
  static_assert(detail::Message<T>, "Muster's methods take and give structs, which can grow");

 public:
  static std::unique_ptr<Message> make() { return std::make_unique<MessageOf>(); }

  std::string encode(ipc::Engine engine) const override { return detail::encode(engine, value_); }
  void decode(ipc::Engine engine, std::string_view body) override {
    value_ = detail::decode<T>(engine, body);
  }
  void walk(Visitor& visitor) override { Walker(visitor).walk(value_); }

 private:
  T value_{};
};

template <class Protocol, auto Pointer>
Method describe() {
  static_assert(boost::mp11::mp_size<detail::Parameters<Pointer>>::value <= 1);
  using Result = detail::Result<Pointer>;
  constexpr detail::MethodInfo info = detail::describe_method<Protocol, Pointer>();
  return {std::string(Protocol::id.name) + ".v" + std::to_string(Protocol::id.version),
          std::string(info.name),
          info.idempotent,
          info.one_way,
          &MessageOf<detail::FirstParameter<Pointer>>::make,
          &MessageOf<std::conditional_t<std::is_void_v<Result>, detail::Nothing, Result>>::make};
}

template <class Protocol>
void add(std::vector<Method>& methods) {
  boost::mp11::mp_for_each<detail::DescribedMethods<Protocol>>(
      [&](auto each) { methods.push_back(describe<Protocol, decltype(each)::pointer>()); });
}

struct FieldLister final : Visitor {
  void flag(const std::string& path, bool& value) override { number(path, value ? 1 : 0); }
  void integer(const std::string& path, std::uint64_t& value) override { number(path, value); }
  void real(const std::string& path, double& value) override {
    number(path, std::bit_cast<std::uint64_t>(value));
  }
  void text(const std::string& path, std::string& value) override {
    lines.push_back(path + " = " + value);
  }
  void time(const std::string& path, std::int64_t& ticks) override { number(path, ticks); }
  void choice(const std::string& path, std::uint64_t& value, const Enumerators& /*all*/) override {
    number(path, value);
  }
  void size(const std::string& path, std::size_t& value) override { number(path, value); }
  void key(const std::string& path, std::string& value) override { text(path, value); }

  void number(const std::string& path, std::uint64_t value) {
    lines.push_back(path + " = " + std::to_string(value));
  }

  std::vector<std::string> lines;
};

}  // namespace

std::vector<Method> all_methods() {
  // A test fails if a protocol that common/ declares is missing here.
  std::vector<Method> methods;
  add<AdminOperationsProtocol>(methods);
  add<AllocationProtocol>(methods);
  add<BackupProtocol>(methods);
  add<DashboardProtocol>(methods);
  add<InterTrackerProtocol>(methods);
  add<ipc::ReflectionProtocol>(methods);
  add<JobSubmissionProtocol>(methods);
  add<MonitoringProtocol>(methods);
  add<NodeProtocol>(methods);
  add<OutputReadProtocol>(methods);
  add<RefreshAuthorizationPolicyProtocol>(methods);
  add<ShuffleProtocol>(methods);
  add<StandbyProtocol>(methods);
  add<TaskUmbilicalProtocol>(methods);
  add<TransferProtocol>(methods);
  add<UserManagementProtocol>(methods);
  return methods;
}

std::map<std::string, MakeMessage> all_messages() {
  std::map<std::string, MakeMessage> messages;
  for (const Method& method : all_methods()) {
    messages[method.protocol + "." + method.name + ".request"] = method.request;
    messages[method.protocol + "." + method.name + ".reply"] = method.reply;
  }
  return messages;
}

std::vector<std::string> list_fields(Message& message) {
  FieldLister lister;
  message.walk(lister);
  return std::move(lister.lines);
}

}  // namespace muster::protocols
