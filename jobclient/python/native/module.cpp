// muster._native: a Connection, and the reading of job options, for Python. muster/_native.pyi
// declares the same. Every function that waits does so without the interpreter's lock.
#include <algorithm>
#include <cstdio>

#include <boost/describe/enum_to_string.hpp>
#include <nanobind/nanobind.h>
#include <nanobind/stl/function.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>
#include <openssl/crypto.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <muster/ipc/json_archive.h>

#include "common/protocol/version.h"
#include "jobclient/input/job_input.h"
#include "jobclient/python/native/connection.h"
#include "jobclient/python/native/unlocked.h"

namespace muster::python {
namespace {

namespace nb = nanobind;

using Options = std::map<std::string, std::vector<std::string>>;
using File = std::tuple<std::string, std::string, std::uint64_t>;  // Name, SHA-256 and size.
using Call = std::tuple<std::string, std::optional<std::string>, nb::bytes, std::vector<File>>;

/// A guard renews it, so it runs out only if the submitter's whole machine is gone.
constexpr Duration calls_lease = std::chrono::minutes{1};

template <class Work>
auto unlocked(const Work& work) {
  const Unlocked scope;
  return work();
}

/// The bytes of a contiguous memoryview, while this lives.
class BufferView {
 public:
  explicit BufferView(nb::handle object) {
    if (PyObject_GetBuffer(object.ptr(), &view_, PyBUF_SIMPLE) != 0) throw nb::python_error();
  }
  BufferView(const BufferView&) = delete;
  BufferView& operator=(const BufferView&) = delete;
  ~BufferView() { PyBuffer_Release(&view_); }

  std::string_view bytes() const {
    return {static_cast<const char*>(view_.buf), static_cast<std::size_t>(view_.len)};
  }

 private:
  Py_buffer view_{};
};

nb::bytes to_bytes(std::string_view text) { return nb::bytes(text.data(), text.size()); }

std::optional<nb::bytes> if_present(const std::optional<std::string>& text) {
  return text ? std::optional{to_bytes(*text)} : std::nullopt;
}

std::vector<ShippedFile> shipped(const std::vector<File>& files) {
  std::vector<ShippedFile> all;
  all.reserve(files.size());
  for (const auto& [name, sha256, size] : files) all.push_back({name, sha256, size});
  return all;
}

void raise_in_python(const std::exception_ptr& thrown, void* /*payload*/) {
  const auto raise = [](const char* type, const std::exception& error) {
    PyErr_Format(nb::module_::import_("muster.errors").attr(type).ptr(), "%s", error.what());
  };
  try {
    std::rethrow_exception(thrown);
  } catch (const UsageError& error) {
    PyErr_Format(PyExc_ValueError, "%s", error.what());
  } catch (const ipc::RemoteError& error) {
    raise(error.type() == errors::not_found ? "NotFound" : "Refused", error);
  } catch (const ipc::AccessDenied& error) {
    raise("Refused", error);
  } catch (const ipc::Error& error) {
    raise("Unreachable", error);
  }
}

/// As `jobclient submit` would make it. `ship` sends a file, and returns its SHA-256 and size.
jobclient::JobDraft make_draft(
    const Options& options, const std::vector<std::string>& words,
    const std::function<std::pair<std::string, std::uint64_t>(std::string)>& ship) {
  const auto describe = [&ship](const std::filesystem::path& path) {
    const auto [sha256, size] = ship(path);
    return ShippedFile{
        .sha256 = sha256, .size = size, .executable = ::access(path.c_str(), X_OK) == 0};
  };
  jobclient::JobDraft draft = jobclient::make_job({options.begin(), options.end()}, words,
                                                  jobclient::Submitter::this_process(describe));
  if (draft.items.count > 0) {
    draft.items.for_each([&draft](Item item) { draft.job.items.push_back(std::move(item)); });
  }
  draft.items = {};
  return draft;
}

void bind_drafts(nb::module_& module) {
  using jobclient::JobDraft;
  module.def("job_options", [] {
    std::vector<std::string> names;
    for (const Option& option : jobclient::job_option_table()) names.emplace_back(option.name);
    return names;
  });
  nb::class_<JobDraft>(module, "Draft")
      .def(nb::new_(&make_draft))
      .def_ro("warnings", &JobDraft::warnings)
      .def_prop_ro("cpus",
                   [](const JobDraft& draft) { return draft.job.spec.options.resources.cpus; })
      .def_prop_ro("cwd",
                   [](const JobDraft& draft) { return to_bytes(draft.job.spec.program.cwd); })
      .def_prop_ro(
          "wants_gpus",
          [](const JobDraft& draft) { return draft.job.spec.options.resources.has("gpu"); })
      .def("add_variables",
           [](JobDraft& draft, const std::vector<std::string>& entries) {
             std::vector<std::string>& env = draft.job.spec.program.env;
             env.insert(env.end(), entries.begin(), entries.end());
           })
      .def("open_for_calls", [](JobDraft& draft, std::vector<std::string> fields,
                                const std::vector<File>& files, bool leased, bool lease_kills) {
        JobSpec& spec = draft.job.spec;
        spec.array = {
            .fields = std::move(fields), .open = true, .lease_kills = lease_kills, .calls = true};
        if (leased) spec.array.lease = calls_lease;
        spec.options.lists_every_end = true;
        spec.program.files = shipped(files);
      });
}

void bind_results(nb::module_& module) {
  nb::class_<CallState>(module, "CallState")
      .def_prop_ro("task", [](const CallState& call) { return call.status.task; })
      .def_prop_ro("state",
                   [](const CallState& call) {
                     return boost::describe::enum_to_string(call.status.state, "");
                   })
      .def_ro("key", &CallState::key)
      .def_prop_ro("result", [](const CallState& call) { return if_present(call.result); })
      .def_prop_ro("stdout", [](const CallState& call) { return if_present(call.out); })
      .def_prop_ro("stderr", [](const CallState& call) { return if_present(call.err); })
      .def("to_json", [](const CallState& call) { return ipc::to_json(call.status); });
  nb::class_<CallPage>(module, "CallPage")
      .def_prop_ro("calls", [](const CallPage& page) { return page.calls; })
      .def_ro("fields", &CallPage::fields)
      .def_ro("more", &CallPage::more);
  nb::class_<ResultCursor>(module, "Cursor")
      .def(nb::new_([](std::uint64_t job) { return ResultCursor{JobId{job}}; }))
      .def_ro("finished", &ResultCursor::finished);
}

/// Binds a method of JobClient that takes one message and returns one, both as JSON.
template <class Request, class Reply>
auto in_json(Reply (JobClient::*method)(const Request&)) {
  return [method](const Connection& connection, const std::string& json) {
    const auto request = ipc::from_json<Request>(json);
    if constexpr (std::is_void_v<Reply>) {
      (*connection.client().*method)(request);
    } else {
      return ipc::to_json((*connection.client().*method)(request));
    }
  };
}

TaskNumber add_calls(const Connection& connection, std::uint64_t job,
                     const std::vector<Call>& calls) {
  AddItemsRequest request{.job = JobId{job}};
  request.items.reserve(calls.size());
  for (const auto& [function, key, data, files] : calls) {
    Item& item = request.items.emplace_back(
        Item{.text = function, .files = shipped(files), .data = {data.c_str(), data.size()}});
    if (key) item.values = {function, *key};
  }
  return unlocked([&] { return connection.client()->add_items(std::move(request)).first_task; });
}

void bind_connection(nb::module_& module) {
  using Self = const Connection&;
  using Id = std::uint64_t;
  const nb::call_guard<Unlocked> waits;
  nb::class_<Connection>(module, "Connection")
      .def("__init__",
           [](Connection* self, const std::string& dir, const std::string& access,
              const std::string& address) {
             const auto tell = [](std::string_view notice) {
               std::fprintf(stderr, "muster: %s\n", std::string{notice}.c_str());
             };
             const Unlocked scope;
             new (self) Connection(
                 {.dir = dir, .access_file = access, .address = address, .on_notice = tell});
           })
      .def("close", &Connection::close, waits)
      .def_prop_ro("store",
                   [](Self self) { return raw(self.client()->get_cluster_status().store); })
      .def(
          "submit",
          [](Self self, const jobclient::JobDraft& draft) {
            const SubmittedJob job = self.submit(draft.job);
            return std::pair{raw(job.id), job.warning};
          },
          waits)
      .def("put_file",
           [](Self self, const std::string& sha256, nb::handle data) {
             const BufferView view{data};
             unlocked([&] { self.put_file(sha256, view.bytes()); });
           })
      .def("add_calls", &add_calls)
      .def(
          "close_job", [](Self self, Id job) { self.client()->close_job(JobId{job}); }, waits)
      .def(
          "forget_job",
          [](Self self, Id job) { return self.client()->forget_jobs({JobId{job}}).empty(); }, waits)
      .def(
          "cancel_tasks",
          [](Self self, Id job, const std::vector<TaskNumber>& tasks) {
            std::vector<KillJobRequest> requests;
            requests.reserve(tasks.size());
            for (const TaskNumber task : tasks)
              requests.push_back({.job = JobId{job}, .task = task, .only_waiting = true});
            self.client()->kill_jobs(requests);
          },
          waits)
      .def(
          "find_jobs",
          [](Self self, const std::string& name) {
            std::vector<Id> jobs;
            for (const JobId job : self.client()->find_jobs_by_name(name)) jobs.push_back(raw(job));
            return jobs;
          },
          waits)
      .def(
          "read_calls",
          [](Self self, Id job, TaskNumber from, std::uint32_t limit) {
            return self.read_calls(JobId{job}, from, limit);
          },
          waits)
      .def(
          "follow_calls",
          [](Self self, ResultCursor& cursor, int seconds) {
            return self.follow_calls(cursor, std::chrono::seconds{seconds});
          },
          waits)
      .def("read_result",
           [](Self self, Id job, TaskNumber task) {
             return to_bytes(unlocked([&] { return self.read_result(JobId{job}, task); }));
           })
      .def("read_output",
           [](Self self, Id job, TaskNumber task, bool of_stderr) {
             std::string all;
             unlocked([&] {
               self.read_output(JobId{job}, task, of_stderr ? Stream::err : Stream::out,
                                [&all](std::string_view bytes) { all += bytes; });
             });
             return to_bytes(all);
           })
      .def(
          "get_job_status",
          [](Self self, Id job) { return ipc::to_json(self.client()->get_job_status(JobId{job})); },
          waits)
      .def(
          "wait_for_job",
          [](Self self, Id job, int milliseconds) {
            return ipc::to_json(self.client()->wait_for_job(
                {.job = JobId{job}, .timeout = std::chrono::milliseconds{milliseconds}}));
          },
          waits)
      .def("get_tasks", in_json(&JobClient::get_tasks), waits)
      .def("get_trackers", in_json(&JobClient::get_trackers), waits)
      .def("explain", in_json(&JobClient::explain), waits)
      .def("kill_job", in_json(&JobClient::kill_job), waits);
}

/// Tells a value from the one before at the speed of memory. It is no defence against forgery.
nb::bytes fingerprint(nb::handle data) {
  const BufferView view{data};
  XXH128_canonical_t digest{};
  XXH128_canonicalFromHash(&digest, XXH3_128bits(view.bytes().data(), view.bytes().size()));
  return nb::bytes(&digest, sizeof digest);
}

}  // namespace
}  // namespace muster::python

NB_MODULE(_native, module) {
  using namespace muster::python;
  nanobind::set_leak_warnings(false);  // Threads that wait at exit keep their objects.
  OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, nullptr);  // And they may be using TLS.
  nanobind::register_exception_translator(raise_in_python);
  module.attr("version") = std::string{muster::version()};
  module.def("fingerprint", &fingerprint);
  bind_drafts(module);
  bind_results(module);
  bind_connection(module);
}
