/// What a script expects of another scheduler, as far as its text tells. A plain value.
#pragma once

#include <string>
#include <string_view>

namespace muster::jobclient {

struct BatchScript {
  /// `file` names it in messages.
  static BatchScript of(std::string_view text, const std::string& file = {});
  void add(const BatchScript& other);

  std::string name;  ///< Of the last file that expects anything.
  bool has_directives = false;
  bool has_array_directive = false;
  bool reads_muster_variables = false;
  std::string_view index_variable;
  bool enters_submit_folder = false;
};

}  // namespace muster::jobclient
