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

class Files : private Handles<shmemx_file_t, TeamFile> {
public:
  // `writable_count` is where other PEs look for whether this one has anything to store.
  Files(progress::Engine &engine, std::atomic<int> &writable_count)
      : Handles(0x7ea'0000'0000'0000), disk(engine), writable_count_(writable_count) {}

  shmemx_file_t add(const std::shared_ptr<TeamFile> &open);
  void remove(shmemx_file_t handle);
  // Fails unless the handle is live.
  std::shared_ptr<TeamFile> find(Routine routine, shmemx_file_t handle);

  // For files that are still open at the last finalize: before its barrier, and after it.
  void drain_all(Routine routine);
  void abandon_all(Routine routine);

  // Whether data is lost that the program may never ask about, so that the job must fail.
  void note_lost_data() { has_lost_data_ = true; }
  bool has_lost_data() const { return has_lost_data_; }

  // For a job that one PE is ending. Returns whether nothing was lost.
  bool settle_all();

  io::Disk disk;

private:
  std::atomic<int> &writable_count_;
  bool has_lost_data_ = false;
};

} // namespace weft::runtime
