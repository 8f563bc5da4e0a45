// The host name at which a browser may call, with plain HTTP on loopback.
#include <csignal>

#include "tests/e2e/http/http_fixture.h"
#include "tests/e2e/support/network.h"

namespace muster::e2e {
namespace {

class HttpPageHost : public HttpTest {
 protected:
  Answer call_from_page(const std::string& host, const Words& flags = {}) const {
    return post(
        "JobSubmissionProtocol/get_all_jobs", "{}",
        bearer(token) + Words{"-H", "Host: " + host, "-H", "Origin: http://" + host} + flags);
  }
};

TEST_F(HttpPageHost, IsNewAtEachStartWithinOneDomain) {
  Process& first = serve();
  const std::string before = page_host();
  EXPECT_THAT(before, testing::MatchesRegex("[0-9a-f]{16}.[0-9a-f]{16}.localhost:[0-9]+"));
  EXPECT_EQ(call_from_page(before).status, 200);
  first.stop(SIGKILL);
  start_jobtracker();

  const std::string after = page_host({"-H", "Host: " + before});
  EXPECT_EQ(after.substr(16), before.substr(16));
  EXPECT_EQ(call_from_page(after).status, 200);
  const Answer stale = call_from_page(before);
  EXPECT_THAT(stale, Answers(421, "reload"));
  EXPECT_THAT(stale.head + stale.body, testing::Not(testing::HasSubstr(after.substr(0, 16))));
  EXPECT_EQ(call_from_page(http_address()).status, 421);
}

TEST_F(HttpPageHost, KeepsThePortOfATunnel) {
  serve();
  const std::string host = page_host({"-H", "Host: localhost:8022"});
  EXPECT_THAT(host, testing::EndsWith(".localhost:8022"));
  EXPECT_EQ(call_from_page(host).status, 200);
}

TEST_F(HttpPageHost, APageAtAnyOtherNameIsToldWhatToDo) {
  serve();
  EXPECT_EQ(fetch("/", {"-H", "Host: proxy.invalid", "-H", "Sec-Fetch-Site: none"}).status, 200);
  EXPECT_THAT(call_from_page("proxy.invalid"), Answers(403, "--http-cert"));
}

TEST_F(HttpPageHost, DoesNotApplyToHttps) {
  make_certificate("a", "127.0.0.1");
  serve({"--http-cert", "a.crt", "--http-key", "a.key"});
  EXPECT_EQ(fetch("/", {"--cacert", "a.crt", "-H", "Sec-Fetch-Site: none"}).status, 200);
  EXPECT_EQ(call_from_page(http_address(), {"--cacert", "a.crt"}).status, 200);
}

TEST_F(HttpPageHost, NobodyElseCanServeItOverTheOtherIpVersion) {
  if (const auto reason = Network::why_unavailable()) GTEST_SKIP() << *reason;
  Network network;
  const Host head = network.add_host();
  const auto listen = [&](const std::string& address) {
    return run(head.enter + Words{"python3", "-c",
                                  "import socket; socket.create_server(('" + address +
                                      "', 8022), family=socket.AF_INET6)"});
  };
  ASSERT_THAT(listen("::1"), Exits(0));
  serve({"--http", "127.0.0.1:8022"}, head.enter);
  EXPECT_THAT(listen("::1").err, testing::HasSubstr("in use"));
  EXPECT_THAT(listen("::").err, testing::HasSubstr("in use"));
}

}  // namespace
}  // namespace muster::e2e
