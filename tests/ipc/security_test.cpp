/// Who gets in: keys, uids and the authorizer.

#include <csignal>
#include <thread>

#include <fcntl.h>
#include <openssl/ssl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "ipc/service/service_core.h"
#include "tests/ipc/support.h"

namespace muster::ipc {
namespace {

using Security = ServerFixture;

/// Whether an ordinary TLS handshake succeeds, in which a server shows a certificate and nobody has
/// a pre-shared key.
bool shakes_hands_without_a_key(const RawPeer& peer, bool as_server) {
  std::signal(SIGPIPE, SIG_IGN);
  ::fcntl(peer.number(), F_SETFL, 0);
  const std::unique_ptr<SSL_CTX, decltype(&SSL_CTX_free)> context(SSL_CTX_new(TLS_method()),
                                                                  SSL_CTX_free);
  const std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)> key(
      EVP_PKEY_Q_keygen(nullptr, nullptr, "ED25519"), EVP_PKEY_free);
  const std::unique_ptr<X509, decltype(&X509_free)> certificate(X509_new(), X509_free);
  X509_gmtime_adj(X509_getm_notBefore(certificate.get()), 0);
  X509_gmtime_adj(X509_getm_notAfter(certificate.get()), 3600);
  X509_set_pubkey(certificate.get(), key.get());
  X509_sign(certificate.get(), key.get(), nullptr);
  SSL_CTX_use_cert_and_key(context.get(), certificate.get(), key.get(), nullptr, 1);
  SSL_CTX_set_num_tickets(context.get(), 0);

  const std::unique_ptr<SSL, decltype(&SSL_free)> ssl(SSL_new(context.get()), SSL_free);
  SSL_set_fd(ssl.get(), peer.number());
  return (as_server ? SSL_accept(ssl.get()) : SSL_connect(ssl.get())) == 1;
}

/// Runs `work` on a thread that has another uid. The system call, unlike libc's function, leaves
/// the other threads alone. False without the right to do so.
bool run_as_another_user(const std::function<void()>& work) {
  bool allowed = false;
  std::jthread([&] {
    allowed = ::geteuid() == 0 && ::syscall(SYS_setresuid, -1, 65534, -1) == 0;
    if (allowed) work();
  }).join();
  return allowed;
}

TEST_F(Security, WrongKeyAndUnknownIdentityAreRefusedAndNotRetried) {
  server = builder().keys(test_key).build();
  get_proxy<Demo>(service, as_user(server->address(), "ana"));
  Target other_cluster = as_user(server->address(), "ana");
  other_cluster.credentials->key = "another cluster's key";
  EXPECT_THROW(wait_for_proxy<Demo>(service, other_cluster, patience), AccessDenied);
  EXPECT_THROW(wait_for_proxy<Demo>(service, as_user(server->address(), "nobody"), patience),
               AccessDenied);
  EXPECT_EQ(server->metrics().accepted_connections, 3U);
}

TEST_F(Security, WrongKeyIsTriedOnceEvenIfTheCallerIsHeldUpBeforeItSends) {
  server = builder().keys(test_key).build();
  const Target stranger = as_user(server->address(), "nobody");
  const auto& [identity, key] = *stranger.credentials;
  service.core()->client.connection({server->address(), "Demo", identity, key});
  get_proxy<Demo>(service, as_user(server->address(), "ana"));
  EXPECT_EQ(server->metrics().accepted_connections, 1U);

  EXPECT_THROW(get_proxy<Demo>(service, stranger), AccessDenied);
  EXPECT_EQ(server->metrics().accepted_connections, 2U);
}

TEST_F(Security, EmptyKeyAdmitsNobody) {
  server = builder().keys([](std::string_view /*identity*/) { return std::string(); }).build();
  const Target stranger{{server->address()}, Credentials{"stranger", ""}};
  EXPECT_EQ(code_of(service.connect<Demo>(stranger)), ErrorCode::access_denied);
}

TEST_F(Security, TlsPortServesNoCallerWithoutAKey) {
  const Error error = error_of(serve(builder().keys(test_key)).async<&Demo::echo>("plain"));
  EXPECT_THAT(error.what(), HasSubstr("the target needs credentials"));
  EXPECT_FALSE(shakes_hands_without_a_key(RawPeer(server->address()), false));
  EXPECT_EQ(demo.heard.size(), 0U);
}

TEST_F(Security, ClientRefusesAServerThatShowsOnlyACertificate) {
  const RawListener impostor;
  const auto call =
      Proxy<Demo>(service, as_user(impostor.address(), "ana")).async<&Demo::echo>("secret");
  const RawPeer peer = impostor.accept();
  EXPECT_TRUE(shakes_hands_without_a_key(peer, true));
  EXPECT_EQ(code_of(call), ErrorCode::access_denied);
  EXPECT_EQ(peer.receive(1), "");
}

TEST_F(Security, ClientWithAKeyDoesNotFallBackToPlainText) {
  server = builder().build();
  EXPECT_EQ(code_of(service.connect<Demo>(as_user(server->address(), "ana"))),
            ErrorCode::unreachable);
}

TEST_F(Security, AuthorizerDecidesForEachProtocolAndMethod) {
  server = builder()
               .keys(test_key)
               .authorizer([](auto identity, auto protocol, auto method) {
                 return identity == "admin" || (protocol == "Demo" && method == "add");
               })
               .build();
  const Proxy<Demo> viewer(service, as_user(server->address(), "viewer"));
  EXPECT_EQ(viewer.call<&Demo::add>({1, 1}), 2);
  const Error error =
      error_of(viewer.with_retry(RetryPolicy::until_deadline()).async<&Demo::echo>("no"));
  EXPECT_EQ(error.code(), ErrorCode::access_denied);
  EXPECT_STREQ(error.what(), "'viewer' may not call Demo.echo");
  EXPECT_THROW(get_proxy<ReflectionProtocol>(service, as_user(server->address(), "viewer")),
               AccessDenied);
  Proxy<Demo>(service, as_user(server->address(), "admin")).call<&Demo::echo>("yes");
  EXPECT_THAT(demo.heard.all(), ElementsAre("yes"));
}

TEST_F(Security, AuthorizersReasonReachesTheCallerButHidesNoMisspelling) {
  server = builder()
               .authorizer([](auto /*identity*/, auto /*protocol*/, auto /*method*/) -> bool {
                 throw AccessDenied("not on Sundays");
               })
               .build();
  const Error error = error_of(server->call_json({"ana"}, Demo::id, "echo", "{}"));
  EXPECT_EQ(error.code(), ErrorCode::access_denied);
  EXPECT_STREQ(error.what(), "not on Sundays");
  EXPECT_EQ(code_of(server->call_json({"ana"}, Demo::id, "ecko", "{}")), ErrorCode::unknown_method);
}

TEST_F(Security, WithdrawnKeyEndsItsOpenConnectionsAlone) {
  std::atomic<bool> withdrawn = false;
  server = builder()
               .keys([&](auto identity) {
                 return withdrawn && identity == "ana" ? std::nullopt : test_key(identity);
               })
               .build();
  const auto ana = get_proxy<Demo>(service, as_user(server->address(), "ana"));
  const auto bobs_call =
      get_proxy<Demo>(service, as_user(server->address(), "bob")).async<&Demo::hold>();
  const auto held = demo.take_held();

  withdrawn = true;
  server->disconnect("ana");
  EXPECT_THROW(ana.call<&Demo::add>({}), AccessDenied);
  held.set_value("still here");
  EXPECT_EQ(bobs_call.get(), "still here");
}

TEST_F(Security, UnixSocketRefusesAnotherUid) {
  const TemporaryFolder folder;
  serve(builder().listen(folder.socket()));
  ::chmod(folder.path.c_str(), 0777);
  ::chmod(folder.socket().path.c_str(), 0777);
  std::optional<RawPeer> stranger;
  if (!run_as_another_user([&] { stranger.emplace(folder.socket()); }))
    GTEST_SKIP() << "needs root";

  stranger->send(preamble(Engine::json) + raw_call(1, "echo", "{}"));
  stranger->receive(6);
  EXPECT_THAT(stranger->receive_frame()->payload, HasSubstr("access_denied"));
  EXPECT_TRUE(stranger->gets_closed());
  EXPECT_EQ(metrics_of(*server, "echo").calls, 0U);
}

TEST_F(Security, AUnixSocketForAnyUidAdmitsAStranger) {
  const TemporaryFolder folder;
  ::chmod(folder.path.c_str(), 0777);
  Address open_to_all = folder.socket();
  open_to_all.any_uid = true;
  serve(builder().listen(open_to_all));
  std::optional<RawPeer> stranger;
  if (!run_as_another_user([&] { stranger.emplace(folder.socket()); }))
    GTEST_SKIP() << "needs root";

  stranger->send(preamble(Engine::json) + raw_call(1, "echo", "{}"));
  stranger->receive(6);
  stranger->receive_frame();
  EXPECT_EQ(metrics_of(*server, "echo").calls, 1U);
}

TEST_F(Security, ClientRefusesAUnixSocketOfAnotherUid) {
  const TemporaryFolder folder;
  ::chmod(folder.path.c_str(), 0777);
  Descriptor impostor;
  if (!run_as_another_user([&] { impostor = listen_unix(folder.socket().path); }))
    GTEST_SKIP() << "needs root";
  EXPECT_THROW(get_proxy<Demo>(service, folder.socket()), AccessDenied);
}

}  // namespace
}  // namespace muster::ipc
