/// A machine with real OS accounts, which exist only in the test's own mount namespace. `op` runs
/// the jobtracker and owns the cluster. `ana` and `ben` have the role `user`, homes that are closed
/// to others, and their access files in those. `service` is a system account.
#pragma once

#include <string>

#include "tests/e2e/support/cluster.h"

namespace muster::e2e {

class LabTest : public ClusterTest {
 protected:
  void SetUp() override;
  void TearDown() override;

  [[nodiscard]] std::string home_of(const std::string& account) const { return scratch / account; }
  /// Goes before a command, which then runs as after that account's login.
  [[nodiscard]] Words login(const std::string& account) const;
  /// `jobclient` of that person, in her home.
  Result as(const std::string& account, const Words& arguments) const;
  /// The same for a call that must succeed. Returns its first line.
  std::string ask(const std::string& account, const Words& arguments) const;
  /// Makes the file, and gives it to the account.
  void write_as(const std::string& account, const std::string& path, const std::string& text) const;
  [[nodiscard]] std::string owner_of(const std::string& path) const;

  /// Returns once it serves. `wrapper` goes in front; without one it runs as root.
  Process& start_worker(const Words& wrapper, const Words& flags = {});

  const std::string bin = scratch / "bin";
  const std::string cluster = home_of("op") + "/.local/state/muster";
  /// Of `op` and the group `lab`, to which only `ana` belongs.
  const std::string data = scratch / "data";

 private:
  void make_accounts();

  std::vector<Process*> workers_;
};

}  // namespace muster::e2e
