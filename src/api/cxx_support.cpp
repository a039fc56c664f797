// What shmem.hpp needs beyond the C API.
#include "api/extensions/calls.hpp"
#include "diagnose/events.hpp"

#include <link.h>
#include <weft/cxx/support.h>

// The other PEs may be anywhere, so nothing here waits for them. Failing is put off so that the
// program can still print why it gave up, and choose its own status.
void weft_file_dropped(shmemx_file_t file) try {
  weft::runtime::Runtime *runtime = weft::runtime::global.running;
  if (!runtime || runtime->global_exit.has_begun())
    return;
  const std::string path = runtime->files.find("shmem::file", file)->path;
  weft::report("shmem::file",
               path + " is left as it was, since the object was destroyed without close()");
  runtime->deferred.add([path] {
    weft::fail("shmem::file", "call close() to replace {}, or discard() to keep the old file",
               path);
  });
} catch (const std::exception &error) {
  weft::fail_on("shmem::file", error);
}

int weft_is_constant(const void *address) {
  const auto holds = [](dl_phdr_info *object, std::size_t, void *sought) -> int {
    const std::uintptr_t offset = reinterpret_cast<std::uintptr_t>(sought) - object->dlpi_addr;
    return std::ranges::any_of(std::span(object->dlpi_phdr, object->dlpi_phnum),
                               [&](const ElfW(Phdr) & header) {
                                 return header.p_type == PT_LOAD && !(header.p_flags & PF_W) &&
                                        offset - header.p_vaddr < header.p_memsz;
                               });
  };
  return dl_iterate_phdr(holds, const_cast<void *>(address));
}

void weft_allow_private_buffers() {
  if (weft::diagnose::is_checked())
    weft::diagnose::program::will_pass_private_buffers();
}

void weft_await_reply(const int *has_come, int pe) try {
  constexpr weft::Routine routine = "shmem::future::wait";
  const weft::diagnose::Entry entry(routine, weft::diagnose::Activity::wait);
  weft::api::await_reply(routine, has_come, pe);
} catch (const std::exception &error) {
  weft::fail_on("shmem::future::wait", error);
}

int weft_enter_header() {
  if (weft::diagnose::site_above_header)
    return 0;
  weft::diagnose::site_above_header = static_cast<const char *>(__builtin_return_address(0)) - 1;
  return 1;
}

void weft_leave_header() { weft::diagnose::site_above_header = nullptr; }
