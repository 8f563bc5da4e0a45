/// One client's connection to the HttpServer, from its first byte to its last. It lives on the
/// server's thread. Only that server includes this header, so that Beast is compiled once.
///
/// A read is always under way, also while an answer is awaited: that is how a client is seen to
/// leave. One timer bounds whichever phase the connection is in.
#pragma once

#include <array>
#include <list>

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ssl/stream.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>

#include "jobtracker/web/http_server.h"
#include "jobtracker/web/peer_uid.h"

namespace muster::jobtracker::web {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using Tcp = asio::ip::tcp;
using SocketError = boost::system::error_code;

class Connection;

/// What the connections of one server share.
struct ServerState {
  /// Another thread may still be posting an answer to it when the server ends.
  std::shared_ptr<asio::io_context> context = std::make_shared<asio::io_context>(1);
  HttpLimits limits;
  std::optional<asio::ssl::context> tls;
  std::optional<PeerUids> peer_uids;  ///< For plain HTTP on loopback.
  std::unique_ptr<Handler> handler;
  /// The open connections, ordered by their last admitted request, or else by their start.
  std::list<std::shared_ptr<Connection>> connections;

  bool is_full() const { return connections.size() >= limits.connections; }
};

class Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(ServerState& server, Tcp::socket socket);

  void start();
  void close();

  /// Whose request it is serving. Empty between requests, and for one that needs no token.
  const std::string& user() const { return user_; }
  /// Whether it serves no user, and has had time to send a request.
  bool is_evictable() const;
  /// Whether it is receiving, holding or answering a long poll.
  bool is_in_long_poll() const { return long_poll_; }
  /// Answers the long poll with 503 unless a response is under way, and closes. Does nothing to a
  /// poll that has only just got this far.
  void reject_as_busy();

 private:
  enum class Phase { idle, head, body, answer, write, linger, closed };
  using Step = void (Connection::*)();

  /// What the other connections hold.
  struct Load {
    std::size_t bytes = 0;
    std::size_t bytes_of_user = 0;
    std::size_t requests_of_user = 0;  ///< Other than long polls.
  };

  void enter(Phase phase, std::chrono::milliseconds limit);
  void on_timeout();

  void read();
  void on_read(const SocketError& error, std::size_t bytes);
  void await_request();
  void parse();
  void on_head();
  void await_body();
  std::optional<Response> admit();
  Load load_beside(const std::string& user) const;
  bool is_over_share(const Load& load, std::size_t bytes) const;
  void call_handler();
  void on_answer(Response response);
  void end_request();

  void refuse(unsigned status, const std::string& reason);
  void respond(Response response);
  void write(std::string head, std::string body, Step next);
  void linger();

  ServerState& server_;
  std::list<std::shared_ptr<Connection>>::iterator place_;
  Tcp::socket socket_;
  std::optional<asio::ssl::stream<Tcp::socket&>> tls_;
  asio::steady_timer timer_;
  ipc::Address peer_;
  std::optional<uid_t> peer_uid_;
  Phase phase_ = Phase::head;
  ipc::Clock::time_point phase_start_;
  bool reading_ = false;
  std::array<char, 8192> read_buffer_{};
  boost::beast::flat_buffer input_;

  // Of the present request.
  std::optional<http::request_parser<http::string_body>> parser_;
  Request request_;
  std::size_t head_bytes_ = 0;
  std::size_t charged_bytes_ = 0;  ///< Of its large body, and then of its large response.
  std::string user_;
  bool long_poll_ = false;
  ipc::Future<Response> answer_;
  std::string output_head_;
  std::string output_body_;
};

}  // namespace muster::jobtracker::web
