#include "api/setup.hpp"

#include "api/common.hpp"
#include "api/other_library.hpp"
#include "base/thread_sanitizer.hpp"
#include "diagnose/diagnostics.hpp"
#include "runtime/lifecycle.hpp"

namespace weft::api {
namespace {

[[gnu::constructor]] void load() {
  refuse_other_library();
  runtime::on_load();
}
[[gnu::destructor]] void unload() {
  const thread_sanitizer::InLibrary in_library;
  runtime::on_unload();
}

void start(Routine routine, std::optional<int> level, const shmemx_init_attr_t *attributes) try {
  const thread_sanitizer::InLibrary in_library;
  runtime::init(routine, level, diagnose::diagnostics, attributes);
} catch (const std::exception &error) {
  fail_on(routine, error);
}

int init_at_level(Routine routine, int requested, int *provided,
                  const shmemx_init_attr_t *attributes) {
  if (requested < SHMEM_THREAD_SINGLE || requested > SHMEM_THREAD_MULTIPLE)
    fail(routine, "requested is {}, which is not one of the SHMEM_THREAD_ constants", requested);
  start(routine, requested, attributes);
  if (provided)
    *provided = runtime::thread_level();
  return 0;
}

} // namespace

void init(Routine routine) { start(routine, std::nullopt, nullptr); }

int init_thread(Routine routine, int requested, int *provided) {
  return init_at_level(routine, requested, provided, nullptr);
}

int init_attr(Routine routine, const shmemx_init_attr_t *attributes, int requested, int *provided) {
  const auto [me, pes, allgather, argument] = pointee(routine, "attr", attributes);
  if (me < 0 || me >= pes)
    fail(routine, "my_pe is {}, but must be at least 0 and less than n_pes, which is {}", me, pes);
  if (!allgather)
    fail(routine, "allgather is a null pointer");
  return init_at_level(routine, requested, provided, attributes);
}

void start_pes(Routine routine, int) {
  if (!runtime::global.running)
    init(routine);
}

// It has no Entry, which would end only after the profile had been written.
void finalize(Routine routine) {
  if (is_checked() && runtime::global.running)
    program::finalizes(routine);
  const thread_sanitizer::InLibrary in_library;
  runtime::finalize(routine);
}

void global_exit(Routine, int status) {
  const thread_sanitizer::InLibrary in_library;
  runtime::global_exit(status);
}

void pcontrol(Routine, int level) { diagnose::switch_recording(level > 0); }

void query_initialized(Routine routine, int *initialized) {
  pointee(routine, "initialized", initialized) = runtime::global.running != nullptr;
}

void query_thread(Routine routine, int *provided) {
  pointee(routine, "provided", provided) = runtime::thread_level();
}

int my_pe(Routine routine) { return number(runtime::identity(routine).me()); }

int n_pes(Routine routine) { return runtime::identity(routine).size(); }

int pe_accessible(Routine routine, int pe) {
  return pe >= 0 && pe < running(routine).wiring.paths.job_size;
}

void info_get_version(Routine routine, int *major, int *minor) {
  pointee(routine, "major", major) = SHMEM_MAJOR_VERSION;
  pointee(routine, "minor", minor) = SHMEM_MINOR_VERSION;
}

void info_get_name(Routine routine, char *name) {
  std::memcpy(&pointee(routine, "name", name), SHMEM_VENDOR_STRING, sizeof SHMEM_VENDOR_STRING);
}

} // namespace weft::api
