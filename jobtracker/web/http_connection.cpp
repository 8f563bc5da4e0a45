#include "jobtracker/web/http_connection.h"

#include <sstream>

#include <boost/asio/post.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/http/write.hpp>

#include "common/text/units.h"

namespace muster::jobtracker::web {
namespace {

/// Closing a socket with unread bytes resets it, and the client may then never see the response.
constexpr std::chrono::seconds linger_time{2};
/// When connections run short, one still gets this long to send a request, or to poll.
constexpr std::chrono::milliseconds shortest_head_time{500};
constexpr std::chrono::milliseconds shortest_poll_time{100};

/// On every response. A page runs only our own files, and other origins can neither frame nor load
/// anything of ours.
constexpr std::array<std::pair<const char*, const char*>, 7> protective_headers{{
    {"Content-Security-Policy",
     "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
     "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"},
    {"X-Content-Type-Options", "nosniff"},
    {"X-Frame-Options", "DENY"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
    {"Cross-Origin-Opener-Policy", "same-origin"},
    {"Referrer-Policy", "same-origin"},
    {"Cache-Control", "no-store"},
}};

Response busy(const std::string& reason) {
  return error_response(503, {ipc::ErrorCode::busy, reason});
}

Request to_request(const http::request_header<>& head, const ipc::Address& peer) {
  const std::string_view target = head.target();
  Request request{
      .method = head.method() == http::verb::head ? "GET" : std::string(head.method_string()),
      .path = std::string(target.substr(0, target.find('?'))),
      .peer = peer,
      .has_query = target.find('?') < target.size() - 1,
      .host = std::string(head[http::field::host]),
      .fetch_site = std::string(head["Sec-Fetch-Site"]),
      .authorization = std::string(head[http::field::authorization])};
  if (head.count(http::field::origin) > 0) request.origin = std::string(head[http::field::origin]);
  return request;
}

}  // namespace

Connection::Connection(ServerState& server, Tcp::socket socket)
    : server_(server), socket_(std::move(socket)), timer_(*server.context) {
  SocketError gone;  // The first read will find that too.
  const Tcp::endpoint peer = socket_.remote_endpoint(gone);
  peer_ = ipc::Address::tcp(peer.address().to_string(), peer.port());
  gone = socket_.set_option(Tcp::no_delay(true), gone);
  if (server.peer_uids) peer_uid_ = server.peer_uids->of(socket_.native_handle());
  if (server.tls) tls_.emplace(socket_, *server.tls);
}

void Connection::start() {
  place_ = server_.connections.insert(server_.connections.end(), shared_from_this());
  enter(Phase::head, server_.limits.head_time);
  if (!tls_) return read();
  tls_->async_handshake(
      asio::ssl::stream_base::server,
      [self = shared_from_this()](const SocketError& error) { self->on_read(error, 0); });
}

void Connection::close() {
  if (std::exchange(phase_, Phase::closed) == Phase::closed) return;
  if (answer_.valid()) answer_.cancel();
  timer_.cancel();
  SocketError ignored;
  ignored = socket_.close(ignored);
  server_.connections.erase(place_);
}

bool Connection::is_evictable() const {
  return user_.empty() && (phase_ == Phase::idle || phase_ == Phase::linger ||
                           ipc::Clock::now() - phase_start_ >= shortest_head_time);
}

void Connection::reject_as_busy() {
  if (ipc::Clock::now() - phase_start_ < shortest_poll_time) return;
  if (phase_ == Phase::write) return close();
  if (answer_.valid()) std::exchange(answer_, {}).cancel();
  parser_.reset();
  respond(busy("the server has too many connections; ask again soon"));
}

void Connection::enter(Phase phase, std::chrono::milliseconds limit) {
  phase_ = phase;
  phase_start_ = ipc::Clock::now();
  timer_.expires_after(limit);
  timer_.async_wait([self = shared_from_this()](const SocketError& cancelled) {
    // A wait that had ended before the timer was set anew is not cancelled.
    if (!cancelled && self->timer_.expiry() <= ipc::Clock::now()) self->on_timeout();
  });
}

void Connection::on_timeout() {
  if (phase_ == Phase::answer) {
    answer_.cancel();
    respond(error_response(504, {ipc::ErrorCode::timeout, "no answer came in time"}));
  } else if (phase_ == Phase::body || (phase_ == Phase::head && parser_)) {
    refuse(408, "the request came too slowly");
  } else {
    close();
  }
}

void Connection::read() {
  if (reading_ || input_.size() > server_.limits.head_bytes) return;
  reading_ = true;
  auto done = [self = shared_from_this()](const SocketError& error, std::size_t bytes) {
    self->on_read(error, bytes);
  };
  tls_ ? tls_->async_read_some(asio::buffer(read_buffer_), std::move(done))
       : socket_.async_read_some(asio::buffer(read_buffer_), std::move(done));
}

void Connection::on_read(const SocketError& error, std::size_t bytes) {
  reading_ = false;
  if (phase_ == Phase::closed) return;
  if (error) {
    // A client that has only stopped sending gets the rest. The next read ends the connection.
    if (phase_ != Phase::write) close();
    return;
  }
  if (phase_ == Phase::linger) return read();

  input_.commit(asio::buffer_copy(input_.prepare(bytes), asio::buffer(read_buffer_)));
  if (phase_ == Phase::idle) enter(Phase::head, server_.limits.head_time);
  phase_ == Phase::head || phase_ == Phase::body ? parse() : read();
}

void Connection::await_request() {
  parser_.reset();
  head_bytes_ = 0;
  end_request();
  input_.size() > 0 ? enter(Phase::head, server_.limits.head_time)
                    : enter(Phase::idle, server_.limits.idle_time);
  parse();
}

void Connection::parse() {
  const HttpLimits& limits = server_.limits;
  if (!parser_) {
    if (input_.size() == 0) return read();
    parser_.emplace();
    parser_->header_limit(static_cast<std::uint32_t>(limits.head_bytes));
    parser_->body_limit(limits.body_bytes);
  }

  SocketError error;
  while (!error && input_.size() > 0 && !parser_->is_done()) {
    const std::size_t used = parser_->put(input_.data(), error);
    input_.consume(used);
    if (phase_ != Phase::head) continue;
    head_bytes_ += used;
    if (head_bytes_ > limits.head_bytes) error = http::error::header_limit;
    if (!error && parser_->is_header_done()) return on_head();
  }

  if (error == http::error::body_limit) {
    refuse(413, "a request's body may have at most " + format_size(limits.body_bytes));
  } else if (error && error != http::error::need_more && error != http::error::header_limit) {
    refuse(400, "this is not HTTP/1.1: " + error.message());
  } else if (parser_->is_done() && !error) {
    call_handler();
  } else if (error == http::error::header_limit || input_.size() > limits.head_bytes) {
    refuse(431, "a request's headers may have at most " + format_size(limits.head_bytes));
  } else {
    read();
  }
}

void Connection::on_head() {
  request_ = to_request(parser_->get(), peer_);
  request_.plain_on_loopback = server_.peer_uids.has_value();
  request_.peer_uid = peer_uid_;
  request_.has_body = !parser_->is_done();
  if (auto refusal = admit()) return respond(std::move(*refusal));
  user_ = request_.user;
  long_poll_ = request_.long_poll;
  server_.connections.splice(server_.connections.end(), server_.connections, place_);

  if (boost::beast::iequals(parser_->get()[http::field::expect], "100-continue")) {
    write("HTTP/1.1 100 Continue\r\n\r\n", "", &Connection::await_body);
  } else {
    await_body();
  }
}

void Connection::await_body() {
  enter(Phase::body, server_.limits.body_time);
  parse();
}

std::optional<Response> Connection::admit() {
  if (auto refusal = server_.handler->check_head(request_)) return refusal;
  const HttpLimits& limits = server_.limits;
  const Load load = load_beside(request_.user);
  if (!request_.long_poll && load.requests_of_user > 0 &&
      load.requests_of_user >= limits.connections / 2) {
    return busy("you have " + std::to_string(load.requests_of_user) +
                " requests under way, the most for one user; ask again when one has ended");
  }
  const std::size_t bytes =
      parser_->chunked() ? limits.body_bytes : parser_->content_length().value_or(0);
  if (bytes <= limits.head_bytes) return std::nullopt;
  if (load.bytes + bytes > limits.bytes_of_all_bodies || is_over_share(load, bytes)) {
    return busy("too many large requests are under way; ask again soon");
  }
  charged_bytes_ = bytes;
  return std::nullopt;
}

Connection::Load Connection::load_beside(const std::string& user) const {
  Load load;
  if (user.empty()) return load;
  for (const auto& other : server_.connections) {
    if (other.get() == this) continue;
    load.bytes += other->charged_bytes_;
    if (other->user_ != user) continue;
    load.bytes_of_user += other->charged_bytes_;
    if (!other->long_poll_) ++load.requests_of_user;
  }
  return load;
}

/// A user's only large body is within the share, whatever its size.
bool Connection::is_over_share(const Load& load, std::size_t bytes) const {
  return load.bytes_of_user > 0 &&
         load.bytes_of_user + bytes > server_.limits.bytes_of_all_bodies / 2;
}

void Connection::call_handler() {
  request_.body = std::move(parser_->get().body());
  enter(Phase::answer, server_.limits.answer_time);
  const ipc::Promise<Response> promise;
  promise.set_from([this] { return server_.handler->answer(std::move(request_)); });
  answer_ = promise.last_future();

  const auto respond_if_ready = [weak = weak_from_this()] {
    const auto self = weak.lock();
    if (!self || self->phase_ != Phase::answer || !self->answer_.ready()) return;
    ipc::Future<Response> done = std::exchange(self->answer_, {});
    self->on_answer(done.error() ? error_response(done.error()) : std::move(done).get());
  };
  if (answer_.ready()) return respond_if_ready();
  answer_.on_complete([context = server_.context, respond_if_ready](const auto& /*done*/) {
    asio::post(*context, respond_if_ready);
  });
  read();
}

void Connection::on_answer(Response response) {
  const std::size_t bytes = response.body.size();
  if (user_.empty() || bytes <= server_.limits.head_bytes) return respond(std::move(response));
  if (is_over_share(load_beside(user_), bytes)) {
    // Not 503, because the method has run.
    return respond(error_response(
        500, {ipc::ErrorCode::busy,
              "the reply was dropped, because too many of your large requests and replies are "
              "under way; make fewer calls at once"}));
  }
  respond(std::move(response));
  charged_bytes_ = bytes;
}

void Connection::end_request() {
  user_.clear();
  long_poll_ = false;
  charged_bytes_ = 0;
}

void Connection::refuse(unsigned status, const std::string& reason) {
  parser_.reset();
  respond(error_response(status, {ipc::ErrorCode::bad_request, reason}));
}

void Connection::respond(Response response) {
  charged_bytes_ = 0;
  // Where the next request starts is known only if this one was read to its end. On a full server,
  // a client that never pauses must give others their turn.
  const bool keep_alive = parser_ && parser_->is_done() && parser_->keep_alive() &&
                          parser_->get().version() >= 11 && !server_.is_full();
  http::response_header<> head;
  head.result(response.status);
  head.set(http::field::content_type, response.content_type);
  head.set(http::field::content_length, std::to_string(response.body.size()));
  if (!keep_alive) head.set(http::field::connection, "close");
  for (const auto& [name, value] : protective_headers) head.set(name, value);
  for (const auto& [name, value] : response.headers) head.set(name, value);
  if (parser_ && parser_->get().method() == http::verb::head) response.body.clear();

  std::ostringstream text;
  text << head;
  write(std::move(text).str(), std::move(response.body),
        keep_alive ? &Connection::await_request : &Connection::linger);
}

void Connection::write(std::string head, std::string body, Step next) {
  enter(Phase::write, server_.limits.body_time);
  output_head_ = std::move(head);
  output_body_ = std::move(body);
  const std::array buffers{asio::buffer(output_head_), asio::buffer(output_body_)};
  auto done = [self = shared_from_this(), next](const SocketError& error, std::size_t /*bytes*/) {
    if (error || self->phase_ == Phase::closed) return self->close();
    std::string().swap(self->output_body_);
    std::invoke(next, self);
  };
  tls_ ? asio::async_write(*tls_, buffers, std::move(done))
       : asio::async_write(socket_, buffers, std::move(done));
}

void Connection::linger() {
  end_request();
  input_.clear();
  enter(Phase::linger, linger_time);
  SocketError error;
  socket_.shutdown(Tcp::socket::shutdown_send, error) ? close() : read();
}

}  // namespace muster::jobtracker::web
