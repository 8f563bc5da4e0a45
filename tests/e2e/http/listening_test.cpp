// Where the jobtracker serves HTTP, and what `jobclient dashboard` says of that.
#include <csignal>

#include "tests/e2e/http/http_fixture.h"
#include "tests/e2e/http/raw_client.h"
#include "tests/e2e/support/network.h"

namespace muster::e2e {
namespace {

class HttpPort : public HttpTest {};

TEST_F(HttpPort, IsOnLoopbackAndItsLinkSurvivesARestart) {
  Process& first = serve();
  const std::string link = url + "/#token=" + token + "\n";
  EXPECT_THAT(link, testing::MatchesRegex("http://127.0.0.1:[0-9]+/#token=[0-9a-f]{64}\n"));
  EXPECT_THAT(fetch("/healthz"), Answers(200, "ok"));
  EXPECT_THAT(first.stop(SIGKILL).err, testing::Not(testing::HasSubstr(token)));

  start_jobtracker();
  EXPECT_THAT(jobclient({"dashboard"}), Prints(link));
  EXPECT_EQ(post("JobSubmissionProtocol/get_all_jobs").status, 200);
}

TEST_F(HttpPort, MovesIfItsOwnChoiceIsTakenButNotIfTheUsersIs) {
  const OccupiedPort taken;
  EXPECT_THAT(run({"jobtracker", "--http", taken.address}), Refuses(1, "--http HOST:PORT"));

  Process& first = serve();
  const std::string old_address = http_address();
  first.stop(SIGTERM);
  ASSERT_THAT(run({"jobtracker", "--detach", "--dir", scratch / "other", "--http", old_address}),
              Exits(0));
  const Process& second = serve();
  EXPECT_NE(http_address(), old_address);
  EXPECT_THAT(second.err(), testing::HasSubstr("the HTTP port has changed"));
}

TEST_F(HttpPort, IsOffIfToldSoOrIfRpcIs) {
  for (const Words& flags : {Words{"--http", "off"}, Words{"--listen", "off"}}) {
    for (const std::string option : {"--http-cert", "--http-key"}) {
      EXPECT_THAT(run(Words{"jobtracker", option, "a.pem"} + flags),
                  Refuses(2, option + ": HTTP is off"));
    }
    Process& jobtracker = start(Words{"jobtracker"} + flags);
    EXPECT_THAT(jobclient({"--connect-timeout", "60", "dashboard"}), Refuses(2, "serves no HTTP"));
    jobtracker.stop(SIGTERM);
  }
  start({"jobtracker", "--http", "127.0.0.1", "--listen", "off"});
  url = json({"--connect-timeout", "60", "dashboard"})["base_url"];
  EXPECT_EQ(fetch("/healthz").status, 200);
}

TEST_F(HttpPort, GoesBeyondLoopbackOnlyWithACertificateOrTheFlag) {
  if (const auto reason = Network::why_unavailable()) GTEST_SKIP() << *reason;
  Network network;
  const Host head = network.add_host();
  const Host desk = network.add_host();

  Process& by_default = serve({"--listen", "0.0.0.0"}, head.enter);
  EXPECT_EQ(fetch("/healthz", {}, head.enter).status, 200);
  url = "http://" + head.address + ":" + port_of(url);
  EXPECT_EQ(fetch("/healthz", {}, desk.enter).status, 0);
  by_default.stop(SIGTERM);

  for (const std::string& host : Words{"0.0.0.0", "[::]", head.address}) {
    EXPECT_THAT(run(head.enter + Words{"jobtracker", "--http", host}),
                Refuses(2, "--http-insecure"));
  }

  Process& plain = serve({"--http", head.address, "--http-insecure"}, head.enter);
  EXPECT_EQ(fetch("/healthz", {}, desk.enter).status, 200);
  plain.stop(SIGTERM);

  make_certificate("head", head.address);
  serve({"--http", "0.0.0.0", "--advertise", head.address, "--http-cert", "head.crt", "--http-key",
         "head.key"},
        head.enter);
  EXPECT_THAT(url, testing::StartsWith("https://" + head.address + ":"));
  EXPECT_EQ(fetch("/healthz", {"--cacert", "head.crt"}, desk.enter).status, 200);
}

TEST_F(HttpPort, WithACertificateSpeaksOnlyTls) {
  make_certificate("a", "127.0.0.1");
  ASSERT_THAT(shell("cat a.crt a.key | sed 's/$/\\r/' > both.pem"), Exits(0));
  serve({"--http-cert", "both.pem"});
  const std::string padded = "@" + scratch.write("body", std::string(500'000, ' ') + "{}");
  EXPECT_THAT(post("JobSubmissionProtocol/get_all_jobs", padded,
                   bearer(token) + Words{"--cacert", "a.crt"}),
              Answers(200, "jobs"));
  url = "http://" + http_address();
  EXPECT_EQ(fetch("/healthz").status, 0);
}

TEST_F(HttpPort, ABadCertificateIsNamed) {
  make_certificate("a", "127.0.0.1");
  make_certificate("b", "127.0.0.1");
  const Words with_cert{"jobtracker", "--http-cert"};
  EXPECT_THAT(run(with_cert + Words{"gone.crt"}), Refuses(2, "gone.crt"));
  EXPECT_THAT(run(with_cert + Words{"a.key"}), Refuses(2, "a.key holds no usable certificate"));
  EXPECT_THAT(run(with_cert + Words{"a.crt"}), Refuses(2, "--http-key"));
  EXPECT_THAT(run(with_cert + Words{"a.crt", "--http-key", "b.key"}), Refuses(2, "b.key does not"));
  EXPECT_THAT(run({"jobtracker", "--http-key", "a.key"}), Refuses(2, "needs --http-cert"));
}

// Each job needs heartbeats, and the expiry is shorter than the time for which the slow requests
// stay open. So a heartbeat that had to wait for them would lose the tasktracker.
TEST_F(HttpPort, SlowAndOversizedRequestsHoldUpNoHeartbeat) {
  const Process& jobtracker = serve({"--tracker-expiry", "5s"});
  start_tasktracker("n1");
  const std::string list = "JobSubmissionProtocol/get_all_jobs";
  std::list<RawClient> slow;
  for (int count = 0; count < 100; ++count) {
    slow.emplace_back(http_address(), head_of_call(list, token, 100) + "{");
    slow.emplace_back(http_address(), "GET /healthz HTTP/1.1\r\nHost:");
  }

  wait_until("a slow request is cut off", [&] {
    RawClient large(http_address(), head_of_call(list, token, 1 << 30) + std::string(1 << 20, ' '));
    EXPECT_THAT(large.until_closed(), testing::StartsWith("HTTP/1.1 413"));
    EXPECT_THAT(jobclient({"run", "--max-lost", "0", "--", "echo", "hi"}), Prints("hi\n"));
    return slow.back().is_closed();
  });
  EXPECT_THAT(slow.back().received(), testing::StartsWith("HTTP/1.1 408"));
  EXPECT_THAT(jobtracker.err(), testing::Not(testing::HasSubstr("lost")));
}

}  // namespace
}  // namespace muster::e2e
