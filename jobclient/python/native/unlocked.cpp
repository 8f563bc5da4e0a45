// An interpreter that is exiting calls pthread_exit() on a thread that asks for its lock, and to
// unwind C++ frames that way would abort the process. This file is compiled without exceptions, so
// its handler runs before any such frame is reached.
#include "jobclient/python/native/unlocked.h"

#include <pthread.h>
#include <unistd.h>

namespace muster::python {

Unlocked::~Unlocked() {
  const auto wait_for_exit = [](void* /*nothing*/) {
    for (;;) ::pause();
  };
  pthread_cleanup_push(wait_for_exit, nullptr);
  PyEval_RestoreThread(state_);
  pthread_cleanup_pop(0);
}

}  // namespace muster::python
