/// A TeamTest that speaks HTTP through curl.
#pragma once

#include <nlohmann/json.hpp>

#include "tests/e2e/support/team.h"

namespace muster::e2e {

struct Answer {
  int status = 0;  ///< 0 if there was none.
  std::string head;
  std::string body;

  [[nodiscard]] nlohmann::json json() const { return nlohmann::json::parse(body); }

  friend std::ostream& operator<<(std::ostream& stream, const Answer& answer) {
    return stream << answer.head << answer.body;
  }
};

MATCHER_P2(Answers, status, words, "") {
  return arg.status == status && arg.body.find(words) != std::string::npos;
}

class HttpTest : public TeamTest {
 protected:
  static inline const Words curl{"curl", "--disable", "--noproxy", "*", "-sS", "-m", "60"};

  /// Also sets `url` and `token`, which is the owner's.
  Process& serve(const Words& flags = {}, const Words& wrapper = {}) {
    Process& jobtracker = start_jobtracker(flags, wrapper);
    const auto dashboard = json({"dashboard"});
    url = dashboard["base_url"];
    token = dashboard["token"];
    return jobtracker;
  }

  std::string token_of_new_user(const std::string& name, const std::string& role) const {
    add_user(name, role);
    return json({"--access", file_of(name), "dashboard"})["token"];
  }

  /// Writes NAME.crt and NAME.key.
  void make_certificate(const std::string& name, const std::string& ip) const {
    ASSERT_THAT(shell("openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes "
                      "-subj /CN=muster -addext subjectAltName=IP:" +
                      ip + " -out " + name + ".crt -keyout " + name + ".key"),
                Exits(0));
  }

  static Words bearer(const std::string& token) { return {"-H", "Authorization: Bearer " + token}; }

  Answer fetch(const std::string& path, const Words& flags = {}, const Words& wrapper = {}) const {
    const Result result =
        run(wrapper + curl + Words{"-D", "/dev/stderr", "-w", "%{http_code}", url + path} + flags);
    const std::size_t end = result.out.size() - 3;
    return {std::stoi(result.out.substr(end)), result.err, result.out.substr(0, end)};
  }

  Answer post(const std::string& method, const std::string& body, const Words& flags) const {
    return fetch("/rpc/" + method, Words{"--data-binary", body} + flags);
  }
  Answer post(const std::string& method, const std::string& body = "{}") const {
    return post(method, body, bearer(token));
  }

  /// The HOST:PORT to which a browser is redirected for the dashboard.
  std::string page_host(const Words& flags = {}, const Words& wrapper = {}) const {
    const std::string head = fetch("/", Words{"-H", "Sec-Fetch-Site: none"} + flags, wrapper).head;
    const std::string rest = head.substr(head.find("http://")).substr(sizeof "http://" - 1);
    return rest.substr(0, rest.find('/'));
  }

  /// The value of one series of /metrics.
  double metric(const std::string& series) const {
    for (const std::string& line : lines_of(fetch("/metrics", bearer(token)).body)) {
      if (line.starts_with(series + " ")) return std::stod(line.substr(series.size()));
    }
    throw std::runtime_error("/metrics has no " + series);
  }

  [[nodiscard]] std::string http_address() const { return url.substr(url.rfind('/') + 1); }

  std::string url;
  std::string token;
};

}  // namespace muster::e2e
