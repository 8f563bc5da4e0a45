/// Serving protocols on TCP ports and Unix sockets.
///
///     auto server = ipc::Server::Builder{service}.listen(address).add<Greeter>(greeter).build();
///
/// A Listener hands connections in turn to Readers, which put calls on a bounded queue. The methods
/// of an Endpoint run on its main thread; those of any other object on the Handlers, several at a
/// time. What is served must outlive the Server, except that an Endpoint need only stop first.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <muster/ipc/call_context.h>
#include <muster/ipc/detail/dispatch.h>
#include <muster/ipc/endpoint.h>
#include <muster/ipc/metrics.h>
#include <muster/ipc/reflection.h>

namespace muster::ipc {

class ServerCore;

/// The key of an identity, or nothing if it has none. Runs on a Reader, so it must be quick and
/// safe for any thread.
using KeyLookup = std::function<std::optional<std::string>(std::string_view identity)>;

/// Whether a call may run. It is asked for every call, also for ipc::version_method, which
/// get_proxy() calls, and for ReflectionProtocol. Runs on a Reader, as a KeyLookup does.
/// To give its reason for a refusal, it throws AccessDenied. It may also throw NotLeader or
/// Unavailable, which then answer even a call for what is not served.
using Authorizer = std::function<bool(std::string_view identity, std::string_view protocol,
                                      std::string_view method)>;

struct ServeOptions {
  /// Its calls use the queue's reserved room, which the calls of other protocols cannot fill.
  bool reserved = false;
  /// Methods that run on the Reader, with no queue and no hop between threads, even for an
  /// Endpoint. They must never block, and an Endpoint that has one must outlive the Server.
  /// A call with more than 4 KiB of JSON is queued all the same.
  std::vector<std::string> on_reader;
  /// Methods that change nothing and may wait long for their answer. A server that needs the
  /// connection for a newcomer answers them "busy", so that their callers take turns.
  std::vector<std::string> long_polls;
};

struct ServerLimits {
  /// At this number, or out of descriptors, connections that are idle or in a long poll make way
  /// for new ones. Set it below the limit on open files, if methods open any.
  std::size_t connections = 65536;
  /// Past this, a call is "busy".
  std::size_t calls_per_connection = 16384;
  /// A connection with more unsent replies than this is closed.
  std::size_t unsent_bytes_per_connection = std::size_t{256} << 20;
  /// Of unsent replies and partly read calls together. Past it, those who hold most are closed.
  std::size_t buffered_bytes = std::size_t{1} << 30;
  Duration handshake_timeout = std::chrono::seconds(10);
  /// A connection is closed if in this time it has neither completed a frame nor moved 16 KiB.
  Duration idle_timeout = std::chrono::seconds(60);
};

namespace detail {

/// One protocol of one object.
struct Binding {
  DispatchTable table;
  void* object = nullptr;
  /// Null unless the object is an Endpoint.
  std::shared_ptr<Mailbox> mailbox;
  ServeOptions options;
};

template <class Protocol>
Binding bind(Protocol& object, ServeOptions options) {
  const auto* const endpoint = dynamic_cast<const Endpoint*>(&object);
  return {dispatch_table<Protocol>(), &object, endpoint ? endpoint->mailbox() : nullptr,
          std::move(options)};
}

struct ServerSettings {
  struct Socket {
    Address address;
    std::uint16_t last_port = 0;
  };

  std::vector<Socket> sockets;
  std::size_t readers = 1;
  std::size_t handlers = 4;
  QueueLimits queue;
  ServerLimits limits;
  KeyLookup keys;
  std::string owner_identity = "owner";
  Authorizer authorizer;
  std::vector<Binding> bindings;
};

}  // namespace detail

/// Movable. Any thread may use it, but stop() and the destructor not from a Reader or a Handler.
class Server {
 public:
  class Builder {
   public:
    explicit Builder(RpcService& service) : service_(service) {}

    /// May be repeated. Port 0 picks a free one. A Unix socket admits only this process's uid,
    /// unless its address says otherwise; a stale one is replaced, and the server removes its own
    /// when it stops.
    Builder& listen(Address address);
    /// On the first free port from the address's own to `last_port`.
    Builder& listen(Address address, std::uint16_t last_port);

    Builder& readers(std::size_t count);
    Builder& handlers(std::size_t count);
    /// Of the Handlers' queue. An Endpoint's mailbox has its own.
    Builder& queue_size(std::size_t calls);
    Builder& queue_limits(QueueLimits limits);
    Builder& limits(ServerLimits limits);

    /// Makes every TCP port TLS 1.3 with pre-shared keys. Without it they are plain, and open to
    /// all.
    Builder& keys(KeyLookup lookup);
    /// The identity of callers on a Unix socket. The default is "owner".
    Builder& owner_identity(std::string identity);
    /// Without one, whoever can connect may call everything.
    Builder& authorizer(Authorizer authorizer);

    /// Once for each protocol, and each version of it, that `object` is to serve.
    template <class Protocol>
    Builder& add(std::type_identity_t<Protocol>& object, ServeOptions options = {}) {
      settings_.bindings.push_back(detail::bind<Protocol>(object, std::move(options)));
      return *this;
    }

    /// Serves from here on. Throws ListenError, or std::invalid_argument for a bad setting.
    Server build() const;

   private:
    RpcService& service_;
    detail::ServerSettings settings_;
  };

  Server(Server&& other) noexcept;
  Server& operator=(Server&& other) noexcept;
  /// Stops with no grace.
  ~Server();

  /// Adds to a running server. An Endpoint takes the place of a stopped one of the same name.
  template <class Protocol>
  void add(std::type_identity_t<Protocol>& object, ServeOptions options = {}) {
    add(detail::bind<Protocol>(object, std::move(options)));
  }

  /// In the order of listen(), with the IP addresses and ports that were bound.
  const std::vector<Address>& addresses() const;
  const Address& address() const { return addresses().at(0); }
  /// Of the first TCP address, or 0.
  std::uint16_t port() const;

  /// Drains: stops listening, answers new calls "unavailable", and waits up to `grace` for those in
  /// flight to be answered and the answers sent. Then it closes the connections, which cancels what
  /// is left, and waits for the Handlers. Answer long polls first, or they use up the grace.
  void stop(Duration grace = std::chrono::seconds(5));

  /// Closes the connections of an identity whose key has been withdrawn.
  void disconnect(std::string_view identity);

  /// For blocking work of an Endpoint: `return ipc::call_async(server.handlers(), ...)`.
  Executor handlers() const;

  /// A call that came by another way, such as HTTP, from a caller whom that way has authenticated.
  /// It takes the same authorizer, queue and metrics as any other. Version 0 means the newest.
  /// An unknown field of `arguments` is refused.
  Future<std::string> call_json(Caller caller, ProtocolId protocol, std::string_view method,
                                std::string arguments, Duration timeout = forever);

  ProtocolList protocols() const;
  ServerMetrics metrics() const;

 private:
  explicit Server(std::shared_ptr<ServerCore> core);
  void add(detail::Binding binding);

  std::shared_ptr<ServerCore> core_;
};

}  // namespace muster::ipc
