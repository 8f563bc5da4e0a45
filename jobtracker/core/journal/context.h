/// What every module of the core works with. It outlives them all.
#pragma once

#include "jobtracker/core/journal/journal.h"
#include "jobtracker/core/journal/settings.h"
#include "jobtracker/core/journal/timers.h"
#include "jobtracker/core/users/user_table.h"

namespace muster::jobtracker {

struct Context {
  const Settings settings;
  Now now;
  Journal journal;
  Timers timers;
  UserTable users;
};

}  // namespace muster::jobtracker
