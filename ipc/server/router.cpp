#include "ipc/server/router.h"

#include <algorithm>
#include <set>

#include "ipc/server/mailbox.h"
#include "ipc/service/service_core.h"

namespace muster::ipc {
namespace {

detail::AnyArguments ignore_arguments(Engine /*engine*/, std::string_view /*body*/) {
  return {nullptr, nullptr};
}

detail::Answer serve_protocol_version(void* newest, Engine engine, void* /*arguments*/) {
  return {detail::encode_result(engine, static_cast<std::atomic<std::uint32_t>*>(newest)->load())};
}

std::string_view method_name_of(const Route& route) { return route.method.info.name; }

}  // namespace

Router::Served::Served(const detail::Binding& binding, std::atomic<std::uint32_t>& newest_version)
    : endpoint(binding.mailbox ? binding.mailbox->name() : ""),
      mailbox(binding.mailbox),
      routes(binding.table.methods.size() + 1) {
  for (std::size_t index = 0; index < routes.size(); ++index) {
    Route& route = routes[index];
    const bool declared = index < binding.table.methods.size();
    route.protocol = binding.table.id;
    route.method = declared
                       ? binding.table.methods[index]
                       : detail::MethodEntry{
                             {version_method, true}, &ignore_arguments, &serve_protocol_version};
    route.object = declared ? binding.object : &newest_version;
    route.mailbox = mailbox;
    route.reserved = binding.options.reserved;
    route.on_reader = !declared;
  }
  const auto route_named = [&](const std::string& name) -> Route& {
    const auto route = std::ranges::find(routes, name, method_name_of);
    if (route == routes.end()) {
      throw std::invalid_argument(std::string(binding.table.id.name) + " has no method " + name);
    }
    return *route;
  };
  for (const std::string& name : binding.options.on_reader) route_named(name).on_reader = true;
  for (const std::string& name : binding.options.long_polls) route_named(name).long_poll = true;
}

void Router::add(const detail::Binding& binding) {
  const ProtocolId id = binding.table.id;
  const std::unique_lock lock(mutex_);
  auto& [endpoints, newest_version] = protocols_[std::string(id.name)];
  const auto served = std::make_shared<Served>(binding, newest_version);
  auto& place = endpoints[served->endpoint][id.version];
  if (place && !(place->mailbox && place->mailbox->stopped())) {
    throw std::invalid_argument("version " + std::to_string(id.version) + " of " +
                                std::string(id.name) + " is already served");
  }
  const auto replaced = std::exchange(place, served);
  auto& first = endpoints[""][id.version];
  if (!first || first == replaced) first = served;
  newest_version = std::max(newest_version.load(), id.version);
}

std::variant<std::shared_ptr<Route>, Failure> Router::find(const CallHeader& header) const {
  const auto protocol_name = [&header] { return std::string(header.protocol.name); };
  const std::shared_lock lock(mutex_);

  const auto protocol = protocols_.find(header.protocol.name);
  if (protocol == protocols_.end()) {
    return Failure{ErrorCode::unknown_protocol, "unknown protocol '" + protocol_name() + "'"};
  }
  const Endpoints& endpoints = protocol->second.endpoints;
  const auto endpoint = endpoints.find(header.endpoint);
  if (endpoint == endpoints.end()) {
    return service_.dead_letter(header.endpoint, "does not serve " + protocol_name() + " here");
  }

  const Versions& versions = endpoint->second;
  const auto version = header.protocol.version == 0 ? std::prev(versions.end())
                                                    : versions.find(header.protocol.version);
  if (version == versions.end()) {
    std::vector<std::uint32_t> numbers;
    for (const auto& [number, served] : versions) numbers.push_back(number);
    return to_failure(VersionMismatch(protocol_name(), header.protocol.version, numbers));
  }

  auto& routes = version->second->routes;
  const auto route = std::ranges::find(routes, header.method, method_name_of);
  if (route == routes.end()) {
    return Failure{ErrorCode::unknown_method,
                   "unknown method '" + std::string(header.method) + "' of " + protocol_name()};
  }
  return std::shared_ptr<Route>(version->second, &*route);
}

std::vector<std::shared_ptr<Router::Served>> Router::all_served() const {
  std::vector<std::shared_ptr<Served>> all;
  const std::shared_lock lock(mutex_);
  for (const auto& [protocol_name, protocol] : protocols_) {
    for (const auto& [name, versions] : protocol.endpoints) {
      for (const auto& [version, served] : versions) {
        if (served->endpoint == name) all.push_back(served);
      }
    }
  }
  return all;
}

ProtocolList Router::list_protocols() {
  ProtocolList list;
  for (const auto& served : all_served()) {
    const ProtocolId id = served->routes.front().protocol;
    ProtocolDescription description{std::string(id.name), id.version, served->endpoint};
    for (const Route& route : served->routes) {
      const detail::MethodInfo& method = route.method.info;
      description.methods.push_back({std::string(method.name), method.idempotent, method.one_way});
    }
    list.protocols.push_back(std::move(description));
  }
  return list;
}

void Router::report(ServerMetrics& metrics) const {
  std::set<const Mailbox*> counted;
  for (const auto& served : all_served()) {
    if (served->mailbox && counted.insert(served->mailbox.get()).second) {
      metrics.queue_length += served->mailbox->queue()->waiting_calls();
    }
    for (const Route& route : served->routes) {
      metrics.methods.push_back({std::string(route.protocol.name), route.protocol.version,
                                 served->endpoint, std::string(method_name_of(route)), route.calls,
                                 route.errors, Duration(route.queue_time.load()),
                                 Duration(route.handler_time.load()), route.latencies.counts()});
    }
  }
}

}  // namespace muster::ipc
