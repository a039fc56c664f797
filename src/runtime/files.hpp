// The files that this PE has open, and their handles.
#pragma once

#include "io/file.hpp"
#include "runtime/handles.hpp"
#include "runtime/team.hpp"

namespace weft::runtime {

// It has its own copy of the team, under another tag, so the program may destroy the original.
struct TeamFile {
  TeamFile(Team team, const io::Link &link, io::Mode mode, std::string path)
      : team(std::move(team)), file(link, mode), path(std::move(path)) {}

  const Team team;
  io::File file;
  const std::string path; // For messages.
};

class Files : public Handles<shmemx_file_t, TeamFile> {
public:
  explicit Files(comm::Engine &engine) : Handles(0x7ea'0000'0000'0000), disk(engine) {}

  // Fails unless the handle is live.
  std::shared_ptr<TeamFile> find(Routine routine, shmemx_file_t handle);

  // For files that are still open at the last finalize: before its barrier, and after it.
  void drain_all(Routine routine);
  void abandon_all(Routine routine);

  io::Disk disk;
};

} // namespace weft::runtime
