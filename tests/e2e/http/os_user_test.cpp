// What a token is worth to another OS user, who got it by taking the jobtracker's port.
#include <csignal>

#include <sys/socket.h>
#include <unistd.h>

#include "jobtracker/access/http_token.h"
#include "jobtracker/web/peer_uid.h"
#include "tests/e2e/http/http_fixture.h"
#include "tests/e2e/support/network.h"
#include "tests/e2e/support/socket.h"

namespace muster::e2e {
namespace {

class HttpOsUser : public HttpTest {
 protected:
  void SetUp() override {
    if (::geteuid() != 0) GTEST_SKIP() << "only root can act as other OS users";
  }

  /// It keeps the right to open the test's files.
  static Words as_uid(const std::string& uid) {
    return {"setpriv",        "--reuid=" + uid,           "--regid=" + uid,
            "--clear-groups", "--inh-caps=+dac_override", "--ambient-caps=+dac_override"};
  }

  Answer metrics_from(const std::string& uid, const std::string& with, const Words& flags = {}) {
    return fetch("/metrics", bearer(with) + flags, as_uid(uid));
  }

  const std::string colleague = "61501";
  const std::string stranger = "61502";
};

TEST_F(HttpOsUser, TheOwnersTokenIsRefusedFromAnotherAccountAndThatIsLogged) {
  const Process& jobtracker = serve();
  EXPECT_THAT(metrics_from(stranger, token), Answers(403, "jobclient dashboard --os-user 61502"));
  EXPECT_EQ(fetch("/rpc/DashboardProtocol/get_dashboard",
                  bearer(token) + Words{"-d", R"({"os_user": "61502"})"}, as_uid(stranger))
                .status,
            403);
  EXPECT_EQ(metrics_from("0", token).status, 200);
  wait_until("the refusal is logged",
             [&] { return jobtracker.err().find("uid 61502") != std::string::npos; });
}

TEST_F(HttpOsUser, AColleaguesTokenIsForHerAccountAloneAndOutlastsARestart) {
  Process& first = serve();
  add_user("ana");
  const Result printed = run(as_uid(colleague) +
                             Words{"jobclient", "--access", file_of("ana"), "--json", "dashboard"});
  ASSERT_THAT(printed, Exits(0));
  const std::string hers = nlohmann::json::parse(printed.out)["token"];
  first.stop(SIGKILL);
  start_jobtracker();

  EXPECT_EQ(metrics_from(colleague, hers).status, 200);
  EXPECT_EQ(metrics_from(stranger, hers).status, 403);
  EXPECT_EQ(metrics_from("0", hers).status, 403);
  EXPECT_EQ(metrics_from(stranger, stranger + hers.substr(colleague.size())).status, 401);
  ASSERT_THAT(jobclient({"admin", "replace-key", "ana"}), Exits(0));
  EXPECT_EQ(metrics_from(colleague, hers).status, 401);
}

TEST_F(HttpOsUser, ATokenCanBeIssuedForAnotherAccountByNameOrNumber) {
  serve();
  EXPECT_EQ(metrics_from(colleague, json({"dashboard", "--os-user", colleague})["token"]).status,
            200);
  EXPECT_EQ(metrics_from("1", json({"dashboard", "--os-user", "daemon"})["token"]).status, 200);
  EXPECT_THAT(jobclient({"dashboard", "--os-user", "no-such"}), Refuses(2, "no OS user 'no-such'"));
}

TEST_F(HttpOsUser, ACallerFromElsewhereGetsATokenForTheAccountOfItsName) {
  serve();
  add_user("daemon", "viewer");
  const auto reply = call("daemon", "DashboardProtocol", "get_dashboard",
                          R"({"caller_uid": 61502, "caller_user_namespace": "a laptop"})");
  const std::string general = nlohmann::json::parse(reply.get())["token"];
  EXPECT_EQ(metrics_from("1", general).status, 200);
  EXPECT_EQ(metrics_from(stranger, general).status, 403);
}

TEST_F(HttpOsUser, AnotherAccountLearnsNoPartOfThePagesHostName) {
  serve();
  const std::string ours = page_host();
  const std::string theirs = page_host({}, as_uid(stranger));
  EXPECT_NE(ours.substr(0, 16), theirs.substr(0, 16));
  EXPECT_NE(ours.substr(16), theirs.substr(16));
}

TEST_F(HttpOsUser, OverHttpsATokenIsGoodFromAnyAccount) {
  make_certificate("a", "127.0.0.1");
  serve({"--http-cert", "a.crt", "--http-key", "a.key"});
  EXPECT_EQ(metrics_from(stranger, token, {"--cacert", "a.crt"}).status, 200);
}

TEST_F(HttpOsUser, IsKnownOverIpv6Too) {
  if (const auto reason = Network::why_unavailable()) GTEST_SKIP() << *reason;
  Network network;
  const Host head = network.add_host();
  serve({"--http", "[::1]"}, head.enter);
  EXPECT_EQ(fetch("/metrics", bearer(token), head.enter).status, 200);
  EXPECT_THAT(fetch("/metrics", bearer(token), head.enter + as_uid(stranger)),
              Answers(403, "uid 61502"));
}

TEST(HttpToken, ForOneUidNeverChanges) {
  EXPECT_EQ(jobtracker::token_from_key("key", 1000),
            "1000.deacb9e87cfd2987."
            "896db2331d73f65cac2385799d36214d02cdda0c306c4a03d11232f1b9ce0952");
}

TEST(PeerUid, IsUnknownOnceThePeerHasClosedItsSocket) {
  const OccupiedPort port;
  Descriptor client = connect_on_loopback(port.address);
  const Descriptor accepted(::accept(port.socket.get(), nullptr, nullptr));
  jobtracker::web::PeerUids uids;
  EXPECT_EQ(uids.of(accepted.get()), ::geteuid());
  client.reset();
  EXPECT_EQ(uids.of(accepted.get()), std::nullopt);
}

}  // namespace
}  // namespace muster::e2e
