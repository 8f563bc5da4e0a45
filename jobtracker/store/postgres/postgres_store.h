/// The Store that several jobtrackers can share: `jobtracker --store postgresql://...`.
#pragma once

#include <string>

#include "jobtracker/store/postgres/connection.h"
#include "jobtracker/store/write/store.h"

namespace muster::jobtracker {

class PostgresStore final : public Store {
 public:
  /// open_postgres_schema() must have made the tables. It reads with any epoch, and writes only
  /// while `settings.epoch` is the newest.
  PostgresStore(const std::string& url, const PostgresSettings& settings);

  std::unique_ptr<Database> open_beside() override;

 private:
  std::shared_ptr<Database> open_unchanging() override;
  /// Autovacuum does that.
  bool give_back_space(std::uint64_t /*bytes_to_keep*/) override { return false; }

  std::string url_;
  PostgresSettings settings_;
};

}  // namespace muster::jobtracker
