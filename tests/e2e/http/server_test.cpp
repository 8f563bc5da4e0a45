// The HttpServer and the Site in this process, with short limits and no jobtracker behind them.
#include <atomic>
#include <list>

#include <gmock/gmock.h>

#include "jobtracker/web/site.h"
#include "tests/e2e/http/raw_client.h"

namespace muster::e2e {
namespace {

using namespace std::chrono_literals;
namespace web = jobtracker::web;

class HttpLimits : public testing::Test {
 protected:
  /// Its tokens are ana's "good" and ben's "other". "P/hold" is answered by `held`,
  /// "P/wait_for_job" never, and "P/large" with more than a socket holds. Other methods echo.
  void serve() {
    server.emplace(settings);
    server->serve(std::make_unique<web::Site>(web::Backend{
        .user_of_token =
            [](std::string_view token) {
              if (token == "other") return std::optional<std::string>("ben");
              return token == "good" ? std::optional<std::string>("ana") : std::nullopt;
            },
        .why_token_ended = [](std::string_view) { return ""; },
        .account_of = [](std::string_view user) { return std::string(user); },
        .call =
            [this](const ipc::Caller&, std::string_view, std::string_view method,
                   std::string body) {
              ++calls;
              if (method == "large") body.assign(large_reply_bytes, 'x');
              if (method == "wait_for_job") return polls.emplace_back().future();
              return method == "hold" ? held.future() : ipc::make_ready_future(std::move(body));
            },
        .check_health =
            [this] {
              ++checks;
              return health.future();
            },
    }));
  }

  RawClient send(const std::string& bytes) { return {server->address().to_string(), bytes}; }

  static std::string echo(const std::string& body, const std::string& token = "good") {
    return head_of_call("P/echo", token, body.size()) + body;
  }
  RawClient hold(const std::string& method = "P/hold", const std::string& token = "good") {
    const int before = calls;
    RawClient client = send(head_of_call(method, token, 0));
    wait_until("the call is held", [&] { return calls > before; });
    return client;
  }
  /// The server has admitted it, and waits for its body.
  RawClient begin_body(const std::string& method, std::size_t bytes) {
    RawClient client = send(head_of_call(method, "good", bytes, "Expect: 100-continue\r\n"));
    client.until("100 Continue");
    return client;
  }
  static auto has_status(int status) {
    return testing::StartsWith("HTTP/1.1 " + std::to_string(status));
  }

  static constexpr std::size_t large_reply_bytes = 16 << 20;
  const std::string probe = "GET /healthz HTTP/1.1\r\nConnection: close\r\n\r\n";
  const std::string chunked =
      "POST /rpc/P/echo HTTP/1.1\r\nAuthorization: Bearer good\r\n"
      "Transfer-Encoding: chunked\r\n\r\n";

  web::HttpSettings settings;
  const ipc::Promise<std::string> held;
  const ipc::Promise<void> health;
  std::list<ipc::Promise<std::string>> polls;
  std::atomic<int> calls = 0;
  std::atomic<int> checks = 0;
  std::optional<web::HttpServer> server;
};

TEST_F(HttpLimits, PipelinedAndChunkedRequestsAreAnsweredInOrder) {
  serve();
  RawClient client = send(echo("first") + chunked + "3\r\nsec\r\n3\r\nond\r\n0\r\n\r\n" +
                          echo(std::string(settings.limits.body_bytes - 5, ' ') + "third"));
  const std::string all = client.until("third\n");
  EXPECT_LT(all.find("first\n"), all.find("second\n"));
  EXPECT_LT(all.find("second\n"), all.find("third\n"));
}

TEST_F(HttpLimits, WhatIsTooLargeOrNotHttpIsRefusedAndNeverCalled) {
  serve();
  std::string many_headers = "GET / HTTP/1.1\r\n";
  for (int count = 0; count < 4000; ++count) many_headers += "A: b\r\n";
  EXPECT_THAT(send(many_headers + "\r\n").until_closed(), has_status(431));
  EXPECT_THAT(send("GET /" + std::string(20'000, 'a')).until_closed(), has_status(431));
  EXPECT_THAT(send(head_of_call("P/echo", "good", settings.limits.body_bytes + 1)).until_closed(),
              has_status(413));
  EXPECT_THAT(send(chunked + "1000001\r\n").until_closed(), has_status(413));
  EXPECT_THAT(send("hello\r\n\r\n").until_closed(), has_status(400));
  EXPECT_EQ(calls, 0);
}

TEST_F(HttpLimits, TheTokenIsCheckedBeforeTheBodyIsAwaited) {
  serve();
  EXPECT_THAT(send(head_of_call("P/echo", "bad", 1000)).until_closed(), has_status(401));
}

TEST_F(HttpLimits, DrippingBytesWinsNoTime) {
  settings.limits.head_time = settings.limits.body_time = 300ms;
  serve();
  for (const std::string& start :
       {std::string("GET / HTTP/1.1\r\nA: "), head_of_call("P/echo", "good", 1'000'000)}) {
    RawClient client = send(start);
    wait_until("it is cut off", [&] {
      client.send("a");
      return client.is_closed();
    });
    EXPECT_THAT(client.received(), has_status(408));
  }
  EXPECT_EQ(send("").until_closed(), "");
}

TEST_F(HttpLimits, AnIdleConnectionIsClosed) {
  settings.limits.idle_time = 50ms;
  serve();
  EXPECT_THAT(send(echo("x")).until_closed(), has_status(200));
}

TEST_F(HttpLimits, ACallIsCancelledWhenItsClientLeaves) {
  serve();
  hold();
  wait_until("the call is cancelled", [this] { return held.cancelled(); });
}

TEST_F(HttpLimits, ACallIsCancelledWhenItsTimeIsUp) {
  settings.limits.answer_time = 50ms;
  serve();
  EXPECT_THAT(hold().until("}\n"), has_status(504));
  EXPECT_TRUE(held.cancelled());
}

TEST_F(HttpLimits, StrangersMakeWayForUsersAndNotTheReverse) {
  settings.limits.connections = 4;
  serve();
  RawClient user = hold();
  std::list<RawClient> strangers;
  for (int count = 0; count < 20; ++count) strangers.push_back(send("GET /"));
  strangers.front().until_closed();
  EXPECT_THAT(send(echo("new")).until("new\n"), has_status(200));
  held.set_value("late");
  EXPECT_THAT(user.until("late\n"), has_status(200));
}

TEST_F(HttpLimits, LargeBodiesShareOneBudget) {
  settings.limits.bytes_of_all_bodies = 150'000;
  serve();
  const std::string body = std::string(100'000 - 3, ' ') + "end";
  RawClient first = send(head_of_call("P/echo", "good", body.size(), "Expect: 100-continue\r\n"));
  first.until("100 Continue");
  EXPECT_THAT(send(echo(body, "other")).until_closed(), has_status(503));
  EXPECT_THAT(send(echo("small")).until("small\n"), has_status(200));
  first.send(body);
  first.until("end\n");
  EXPECT_THAT(send(echo(body)).until("end\n"), has_status(200));
}

TEST_F(HttpLimits, OneUsersSlowOrHeldRequestsGetHalfOfTheConnections) {
  settings.limits.connections = 4;
  serve();
  const RawClient slow = begin_body("P/echo", 10);
  RawClient waiting = hold();
  EXPECT_THAT(send(echo("third")).until("}\n"),
              testing::AllOf(has_status(503), testing::HasSubstr("the most for one user")));
  EXPECT_THAT(send(echo("ben", "other")).until("ben\n"), has_status(200));
  held.set_value("late");
  waiting.until("late\n");
  EXPECT_THAT(send(echo("again")).until("again\n"), has_status(200));
}

TEST_F(HttpLimits, TheUserWithTheMostLongPollsMakesWayEvenIfTheirBodiesAreSlow) {
  settings.limits.connections = 4;
  serve();
  RawClient bens = hold("P/wait_for_job", "other");
  std::list<RawClient> anas;
  for (int count = 0; count < 3; ++count) anas.push_back(begin_body("P/wait_for_job", 10));
  EXPECT_THAT(send(echo("new", "other")).until("new\n"), has_status(200));
  EXPECT_THAT(anas.front().until_closed(), testing::HasSubstr("HTTP/1.1 503"));
  EXPECT_EQ(bens.received(), "");
}

TEST_F(HttpLimits, AFullServerKeepsNoConnectionForItsNextRequest) {
  settings.limits.connections = 1;
  serve();
  EXPECT_THAT(send(echo("first") + echo("second")).until("first\n"),
              testing::HasSubstr("Connection: close"));
}

TEST_F(HttpLimits, OneUserGetsHalfOfTheBudgetForLargeBodies) {
  settings.limits.bytes_of_all_bodies = 300'000;
  serve();
  const std::string body = std::string(100'000 - 3, ' ') + "end";
  const RawClient slow = begin_body("P/echo", body.size());
  EXPECT_THAT(send(echo(body)).until("\r\n"), has_status(503));
  EXPECT_THAT(send(echo(body, "other")).until("end\n"), has_status(200));
}

TEST_F(HttpLimits, RepliesThatAUserDoesNotReadCountAgainstThatUser) {
  settings.limits.bytes_of_all_bodies = 3 * large_reply_bytes;
  serve();
  const RawClient unread = hold("P/large");
  EXPECT_THAT(hold("P/large").until("\r\n").substr(0, 20), has_status(500));
  EXPECT_THAT(hold("P/large", "other").until("\r\n").substr(0, 20), has_status(200));
  EXPECT_THAT(send(echo("small")).until("small\n"), has_status(200));
}

TEST_F(HttpLimits, ProbesShareOneCheckAndAFailedOneGives503WithNoCause) {
  serve();
  RawClient first = send(probe);
  wait_until("the check is under way", [this] { return checks == 1; });
  RawClient second = send(probe);
  send(echo("later")).until("later\n");
  EXPECT_EQ(checks, 1);

  health.set_error(ipc::Unavailable("cannot write /secret/path"));
  EXPECT_THAT(first.until_closed(), has_status(503));
  EXPECT_THAT(second.until_closed(), testing::EndsWith("\r\n\r\nunavailable\n"));
}

TEST_F(HttpLimits, ACheckThatHangsGives503UntilItIsAnswered) {
  settings.limits.answer_time = 100ms;
  serve();
  wait_until("the check is overdue",
             [this] { return send(probe).until_closed().starts_with("HTTP/1.1 503"); });
  EXPECT_EQ(checks, 1);
  health.set_value();
  EXPECT_THAT(send(probe).until_closed(), has_status(200));
}

}  // namespace
}  // namespace muster::e2e
