#include "jobtracker/web/http_server.h"

#include <algorithm>
#include <map>
#include <thread>

#include <boost/asio/post.hpp>
#include <pthread.h>

#include "common/daemon/temporary_error.h"
#include "common/os/file_io.h"
#include "common/text/text.h"
#include "common/text/usage_error.h"
#include "jobtracker/web/http_connection.h"

namespace muster::jobtracker::web {
namespace {

constexpr std::size_t largest_pem_file = 1 << 20;
constexpr std::chrono::milliseconds pause_for_room{20};
constexpr int port_picks = 10;

[[noreturn]] void refuse_address(const ipc::Address& address, const SocketError& error) {
  const std::string message = "cannot serve HTTP on " + printable(address.to_string()) + ": " +
                              error.message() +
                              "; choose another address with --http HOST:PORT, or off";
  if (error == asio::error::address_in_use || error == boost::system::errc::address_not_available ||
      error == asio::error::host_not_found_try_again) {
    throw TemporaryError(message);
  }
  throw UsageError(message);
}

/// Of a name's addresses it takes IPv4 before IPv6, as the RPC server does.
asio::ip::address address_to_bind(const HttpSettings& settings) {
  const ipc::Address& address = *settings.address;
  asio::io_context context;
  SocketError error;
  const auto found =
      Tcp::resolver(context).resolve(address.host, "0", Tcp::resolver::passive, error);
  if (error) refuse_address(address, error);
  const auto ipv4 = std::find_if(found.begin(), found.end(), [](const auto& entry) {
    return entry.endpoint().address().is_v4();
  });
  asio::ip::address ip = (ipv4 == found.end() ? found.begin() : ipv4)->endpoint().address();
  if (!ip.is_loopback() && settings.certificate.empty() && !settings.insecure) {
    throw UsageError("--http " + quote(address.host) +
                     " is beyond loopback, where others could read the tokens; give a certificate "
                     "with --http-cert and --http-key, or accept that with --http-insecure");
  }
  return ip;
}

std::optional<asio::ssl::context> load_certificate(const HttpSettings& settings) {
  if (settings.certificate.empty()) {
    if (!settings.key.empty()) throw UsageError("--http-key needs --http-cert");
    return std::nullopt;
  }
  asio::ssl::context tls(asio::ssl::context::tls_server);
  SSL_CTX_set_min_proto_version(tls.native_handle(), TLS1_2_VERSION);
  // Else OpenSSL would ask the terminal for the passphrase of an encrypted key.
  SSL_CTX_set_default_passwd_cb(tls.native_handle(), [](char*, int, int, void*) { return 0; });

  SocketError error;
  if (tls.use_certificate_chain(asio::buffer(read_file(settings.certificate, largest_pem_file)),
                                error)) {
    throw UsageError("--http-cert: " + printable(settings.certificate.native()) +
                     " holds no usable certificate in PEM form: " + error.message());
  }
  const auto& key = settings.key.empty() ? settings.certificate : settings.key;
  if (tls.use_private_key(asio::buffer(read_file(key, largest_pem_file)), asio::ssl::context::pem,
                          error) ||
      SSL_CTX_check_private_key(tls.native_handle()) != 1) {
    throw UsageError(printable(key.native()) + " does not hold the certificate's key; give that " +
                     "with --http-key, in PEM form and with no passphrase");
  }
  return tls;
}

}  // namespace

class HttpServer::Loop {
 public:
  Loop(const HttpSettings& settings, std::uint16_t last_port)
      : server_{.limits = settings.limits, .tls = load_certificate(settings)} {
    Tcp::endpoint endpoint(address_to_bind(settings), settings.address->port);
    SocketError error;
    while ((error = listen(endpoint)) == asio::error::address_in_use &&
           endpoint.port() < last_port) {
      endpoint.port(endpoint.port() + 1);
    }
    // The kernel picks a port that is free at one address, and it may be taken at the other.
    for (int left = port_picks;
         left > 0 && endpoint.port() == 0 && error == asio::error::address_in_use; --left) {
      error = listen(endpoint);
    }
    if (error) refuse_address(*settings.address, error);
    address = ipc::Address::tcp(endpoint.address().to_string(), acceptor_.local_endpoint().port());
    on_loopback = endpoint.address().is_loopback();
    if (on_loopback && !server_.tls) server_.peer_uids.emplace();
  }

  ~Loop() {
    if (!thread_.joinable()) return;
    asio::post(*server_.context, [this] {
      acceptor_.close();
      while (!server_.connections.empty()) server_.connections.front()->close();
    });
    thread_.join();
  }

  void serve(std::unique_ptr<Handler> handler) {
    server_.handler = std::move(handler);
    accept();
    thread_ = std::thread([this] {
      ::pthread_setname_np(::pthread_self(), "http");
      server_.context->run();
    });
  }

  ipc::Address address;
  bool on_loopback = false;

 private:
  using Connections = std::vector<std::shared_ptr<Connection>>;

  SocketError listen(const Tcp::endpoint& endpoint) {
    acceptor_.close();
    SocketError error;
    if (acceptor_.open(endpoint.protocol(), error)) return error;
    acceptor_.set_option(Tcp::acceptor::reuse_address(true));
    if (acceptor_.bind(endpoint, error)) return error;
    if (acceptor_.listen(Tcp::acceptor::max_listen_connections, error)) return error;
    return endpoint.address().is_loopback() && !server_.tls ? reserve_other_loopback() : error;
  }

  /// A browser looks for the names of PageHosts at both 127.0.0.1 and ::1, so nobody else may
  /// listen at the one that we do not serve. A machine may lack it.
  SocketError reserve_other_loopback() {
    const Tcp::endpoint served = acceptor_.local_endpoint();
    Tcp::endpoint other(asio::ip::address_v6::loopback(), served.port());
    if (served.address().is_v6()) other.address(asio::ip::address_v4::loopback());
    reserved_.close();
    SocketError error;
    if (!reserved_.open(other.protocol(), error)) error = reserved_.bind(other, error);
    return error == asio::error::address_in_use ? error : SocketError{};
  }

  void accept() {
    if (!acceptor_.is_open()) return;
    acceptor_.async_accept([this](const SocketError& error, Tcp::socket socket) {
      if (!acceptor_.is_open()) return;
      if (!error) return admit(std::move(socket));
      make_room();  // Out of descriptors, most likely.
      after_pause([this] { accept(); });
    });
  }

  /// While this connection waits for room, later ones wait in the kernel's backlog.
  void admit(Tcp::socket socket) {
    if (server_.is_full()) make_room();
    if (server_.is_full()) {
      after_pause([this, socket = std::move(socket)]() mutable { admit(std::move(socket)); });
      return;
    }
    std::make_shared<Connection>(server_, std::move(socket))->start();
    accept();
  }

  void after_pause(ipc::Work step) {
    pause_.expires_after(pause_for_room);
    pause_.async_wait([this, step = std::move(step)](const SocketError& /*error*/) mutable {
      if (acceptor_.is_open()) step();
    });
  }

  void make_room() {
    const auto oldest = std::ranges::find_if(server_.connections, &Connection::is_evictable);
    if (oldest != server_.connections.end()) return (*oldest)->close();
    // Long polls close only once their replies are written, so a quarter are rejected at once.
    auto polls = long_polls_of_busiest_user();
    polls.resize((polls.size() + 3) / 4);
    for (const auto& poll : polls) poll->reject_as_busy();
  }

  /// The oldest first.
  Connections long_polls_of_busiest_user() const {
    std::map<std::string_view, Connections> polls;
    for (const auto& connection : server_.connections) {
      if (connection->is_in_long_poll()) polls[connection->user()].push_back(connection);
    }
    Connections most;
    for (auto& [user, own] : polls) {
      if (own.size() > most.size()) most = std::move(own);
    }
    return most;
  }

  ServerState server_;
  Tcp::acceptor acceptor_{*server_.context};
  Tcp::acceptor reserved_{*server_.context};  ///< Bound, but never listening.
  asio::steady_timer pause_{*server_.context};
  std::thread thread_;
};

void check_settings(const HttpSettings& settings) {
  if (!settings.address) return;
  address_to_bind(settings);
  load_certificate(settings);
}

HttpServer::HttpServer(const HttpSettings& settings, std::uint16_t last_port)
    : loop_(std::make_unique<Loop>(settings, last_port)) {}

HttpServer::~HttpServer() = default;

const ipc::Address& HttpServer::address() const { return loop_->address; }

bool HttpServer::on_loopback() const { return loop_->on_loopback; }

void HttpServer::serve(std::unique_ptr<Handler> handler) { loop_->serve(std::move(handler)); }

}  // namespace muster::jobtracker::web
