#include "runtime/files.hpp"

namespace weft::runtime {

std::shared_ptr<TeamFile> Files::find(Routine routine, shmemx_file_t handle) {
  if (auto found = look_up(handle))
    return found;
  if (was_issued(handle))
    fail(routine, "the file has been closed");
  fail(routine, "{} is not an open file; check what shmemx_file_open returned",
       static_cast<void *>(handle));
}

void Files::drain_all(Routine routine) {
  for (const auto &open : all())
    open->file.client().drain(routine);
}

void Files::abandon_all(Routine routine) {
  for (const auto &open : all()) {
    const int error = open->file.abandon(routine);
    if (open->file.mode == io::Mode::replace && open->file.is_first_server())
      report(routine,
             fmt::format("warning: {} is left as it was, since shmemx_file_close was never called",
                         open->path));
    else if (error != 0)
      report(routine, fmt::format("warning: {} was never closed, and its I/O has failed: {}",
                                  open->path, std::strerror(error)));
  }
  clear();
}

} // namespace weft::runtime
