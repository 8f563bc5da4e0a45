/// While one lives, its thread does not hold the interpreter's lock.
#pragma once

#include <Python.h>

namespace muster::python {

class Unlocked {
 public:
  Unlocked() = default;
  Unlocked(const Unlocked&) = delete;
  Unlocked& operator=(const Unlocked&) = delete;
  /// If the interpreter has begun to exit, this never returns.
  ~Unlocked();

 private:
  PyThreadState* state_ = PyEval_SaveThread();
};

}  // namespace muster::python
