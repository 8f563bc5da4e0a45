/// The lines of stdin as they arrive. One thread at a time reads, and any may interrupt it.
#pragma once

#include <muster/common/ids.h>

#include "common/os/file_io.h"
#include "common/text/line_reader.h"

namespace muster::jobclient {

class LineStream {
 public:
  explicit LineStream(bool null);

  /// Waits up to `patience` for a line, and then reads on for `window`, or until it has a few
  /// hundred KiB. Throws UsageError, which names the line, if that is bad or `visit` throws one.
  void read(Duration patience, Duration window, const LineReader::Visit& visit);
  bool has_ended() const { return has_ended_; }

  /// From now on, read() returns at once.
  void interrupt();

 private:
  bool await_input(Duration timeout) const;

  LineReader reader_;
  Descriptor interruption_;
  bool has_ended_ = false;
};

}  // namespace muster::jobclient
