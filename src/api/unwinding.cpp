// What the destructors of shmem.hpp call while an exception unwinds the stack.
#include "api/extensions/files.hpp"
#include "api/memory.hpp"
#include "api/setup.hpp"
#include "runtime/runtime.hpp"

#include <weft/unwinding.h>

void weft_free_later(void *block) try {
  weft::runtime::running("shmem_free").deferred.add([block] {
    weft::api::heap_free("shmem_free", block);
  });
} catch (const std::exception &error) {
  weft::fail_on("shmem_free", error);
}

void weft_discard_later(shmemx_file_t file) try {
  weft::runtime::running("shmemx_file_discard").deferred.add([file] {
    shmemx_file_t handle = file;
    weft::api::file_discard("shmemx_file_discard", &handle);
  });
} catch (const std::exception &error) {
  weft::fail_on("shmemx_file_discard", error);
}

void weft_finalize_later() try {
  if (weft::runtime::Runtime *runtime = weft::runtime::global.running)
    runtime->deferred.add([] { weft::api::finalize("shmem_finalize"); });
} catch (const std::exception &error) {
  weft::fail_on("shmem_finalize", error);
}
