#include <muster/ipc/server.h>
#include <muster/ipc/write_batch.h>

#include "ipc/base/time.h"
#include "ipc/server/handler_pool.h"
#include "ipc/server/listener.h"
#include "ipc/service/service_core.h"

namespace muster::ipc {
namespace {

void run_call(Call& call) { call.run(0); }

void decode_call(Call& call) { dynamic_cast<EncodedCall&>(call).decode_and_deliver(); }

}  // namespace

/// The stages of a server, each of which uses those declared before it.
class ServerCore {
 public:
  ServerCore(const std::shared_ptr<ServiceCore>& service, const detail::ServerSettings& settings)
      : handlers("rpc-handler", settings.handlers, run_call, settings.queue, service->log),
        decoder("rpc-decoder", 1, decode_call, settings.queue, service->log),
        dispatcher(std::make_shared<Dispatcher>(service, settings.authorizer, handlers.queue(),
                                                decoder.queue())),
        listener(readers, settings.limits.connections, service->log) {
    Reader::Settings each{dispatcher, nullptr, settings.owner_identity, settings.limits};
    if (settings.keys) each.tls = std::make_shared<TlsContext>(settings.keys);
    each.limits.buffered_bytes /= settings.readers;
    while (readers.size() < settings.readers) readers.push_back(std::make_unique<Reader>(each));
  }

  ~ServerCore() { stop({}); }

  void stop(Duration grace) {
    const std::lock_guard lock(stop_mutex_);
    WriteBatch::flush();
    const auto deadline = time_after(grace);
    dispatcher->stop_admitting();
    listener.stop();
    dispatcher->wait_until_drained(deadline);
    handlers.close();
    decoder.close();

    std::vector<Future<void>> closing;
    closing.reserve(readers.size());
    for (const auto& reader : readers) closing.push_back(reader->drain());
    when_all(std::move(closing)).wait_for(deadline - Clock::now());
    for (const auto& reader : readers) reader->stop();
    handlers.join();
    decoder.join();
  }

  /// A call of call_json() has no connection whose closing would cancel it.
  void track(const std::shared_ptr<Call>& call) {
    const std::lock_guard lock(loose_calls_mutex_);
    if (loose_calls_.size() == loose_calls_.capacity()) {
      std::erase_if(loose_calls_, [](const auto& each) { return each.expired(); });
      loose_calls_.reserve(2 * loose_calls_.size());
    }
    loose_calls_.push_back(call);
  }

  void cancel_loose_calls(std::string_view identity) {
    std::unique_lock lock(loose_calls_mutex_);
    const auto calls = loose_calls_;
    lock.unlock();  // Cancelling runs the caller's callbacks, which may call again.
    for (const auto& each : calls) {
      const auto call = each.lock();
      if (call && call->context().caller.identity == identity) call->cancel();
    }
  }

  HandlerPool handlers;
  HandlerPool decoder;  ///< One thread, so that a caller's calls stay in order.
  const std::shared_ptr<Dispatcher> dispatcher;
  std::vector<std::unique_ptr<Reader>> readers;
  Listener listener;
  std::vector<Address> addresses;

 private:
  std::mutex stop_mutex_;
  std::mutex loose_calls_mutex_;
  std::vector<std::weak_ptr<Call>> loose_calls_;
};

namespace {

/// Answers one call through a Promise.
class PromisedOrigin final : public Origin {
 public:
  void reply(std::uint64_t /*id*/, const Body& result) override {
    promise.set_value(std::string(result.bytes()));
  }
  void reply(std::uint64_t /*id*/, const Failure& failure) override {
    promise.set_error(to_exception(failure));
  }

  const Promise<std::string> promise;
};

}  // namespace

Server::Builder& Server::Builder::listen(Address address) { return listen(std::move(address), 0); }

Server::Builder& Server::Builder::listen(Address address, std::uint16_t last_port) {
  settings_.sockets.push_back({std::move(address), last_port});
  return *this;
}

Server::Builder& Server::Builder::readers(std::size_t count) {
  settings_.readers = count;
  return *this;
}

Server::Builder& Server::Builder::handlers(std::size_t count) {
  settings_.handlers = count;
  return *this;
}

Server::Builder& Server::Builder::queue_size(std::size_t calls) {
  settings_.queue.calls = calls;
  return *this;
}

Server::Builder& Server::Builder::queue_limits(QueueLimits limits) {
  settings_.queue = limits;
  return *this;
}

Server::Builder& Server::Builder::limits(ServerLimits limits) {
  settings_.limits = limits;
  return *this;
}

Server::Builder& Server::Builder::keys(KeyLookup lookup) {
  if (!lookup) throw std::invalid_argument("an empty key lookup would leave the ports open to all");
  settings_.keys = std::move(lookup);
  return *this;
}

Server::Builder& Server::Builder::owner_identity(std::string identity) {
  settings_.owner_identity = std::move(identity);
  return *this;
}

Server::Builder& Server::Builder::authorizer(Authorizer authorizer) {
  settings_.authorizer = std::move(authorizer);
  return *this;
}

Server Server::Builder::build() const {
  if (settings_.readers == 0 || settings_.handlers == 0 || settings_.queue.calls == 0) {
    throw std::invalid_argument("a server needs a reader, a handler and room for a call");
  }
  const auto core = std::make_shared<ServerCore>(service_.core(), settings_);
  for (const auto& binding : settings_.bindings) core->dispatcher->router().add(binding);
  for (const auto& socket : settings_.sockets)
    core->addresses.push_back(core->listener.bind(socket));
  core->listener.start();
  return Server(core);
}

Server::Server(std::shared_ptr<ServerCore> core) : core_(std::move(core)) {}
Server::Server(Server&& other) noexcept = default;
Server& Server::operator=(Server&& other) noexcept = default;

Server::~Server() {
  if (core_) stop({});
}

void Server::add(detail::Binding binding) { core_->dispatcher->router().add(binding); }

const std::vector<Address>& Server::addresses() const { return core_->addresses; }

std::uint16_t Server::port() const {
  for (const Address& address : addresses()) {
    if (!address.is_unix()) return address.port;
  }
  return 0;
}

void Server::stop(Duration grace) { core_->stop(grace); }

void Server::disconnect(std::string_view identity) {
  core_->cancel_loose_calls(identity);
  for (const auto& reader : core_->readers) reader->disconnect(std::string(identity));
}

Executor Server::handlers() const { return Executor(core_->handlers.queue()); }

Future<std::string> Server::call_json(Caller caller, ProtocolId protocol, std::string_view method,
                                      std::string arguments, Duration timeout) {
  const auto origin = std::make_shared<PromisedOrigin>();
  origin->dispatcher = core_->dispatcher;
  origin->caller = std::move(caller);
  origin->engine = Engine::strict_json;
  const CallHeader header{
      .milliseconds_left = wire_milliseconds(timeout), .protocol = protocol, .method = method};
  const auto call = std::make_shared<EncodedCall>(origin, Frame{FrameKind::call, 1, arguments},
                                                  header, Clock::now());
  origin->promise.on_cancel([weak = std::weak_ptr(call)] {
    if (const auto alive = weak.lock()) alive->cancel();
  });
  core_->track(call);
  if (const auto queue = core_->dispatcher->dispatch(call, header)) queue->wake();
  return origin->promise.last_future();
}

ProtocolList Server::protocols() const { return core_->dispatcher->router().list_protocols(); }

ServerMetrics Server::metrics() const {
  ServerMetrics metrics{.open_connections = core_->listener.open_connections(),
                        .accepted_connections = core_->listener.accepted_connections(),
                        .queue_length = core_->handlers.queue()->waiting_calls() +
                                        core_->decoder.queue()->waiting_calls(),
                        .calls_in_flight = core_->dispatcher->calls_in_flight()};
  core_->dispatcher->router().report(metrics);
  return metrics;
}

}  // namespace muster::ipc
