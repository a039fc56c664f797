// A forked child's copy of large symmetric memory, which is made only if the child stays.
//
//   parent                       child
//   fork() ....................> maps the parent's file privately, and starts a thread
//   waits, so as to write        |-- calls exec or exits: the thread dies, and nothing is copied
//   nothing that the child       `-- stays: after a while the thread writes to every page, which
//   could still see                  makes the kernel copy it
//   goes on <................... either way, the thread's robust mutex is released
//
// The wait before copying decides only the cost, never the result.
#pragma once

#include "base/descriptor.hpp"
#include "memory/shared_file.hpp"

#include <condition_variable>
#include <memory>
#include <mutex>
#include <thread>

namespace weft::memory {

class DeferredCopy : public InPrivatePages {
public:
  // Whether these runs of pages are worth the parent's wait, and few enough to map one by one.
  static bool suits(const PrivateVector<MutableBytes> &touched);

  // Before the fork. Null if the system lacks what it takes.
  static std::unique_ptr<DeferredCopy> prepare();
  void add(int fd, SharedFile::Part part, PrivateVector<MutableBytes> touched);
  ~DeferredCopy();

  void wait_in_parent();

  // Returns false if there is no room for the mappings. It calls malloc once they are made, so
  // all other memory must be the child's own by then.
  bool begin_in_child();
  void finish_in_child();

private:
  enum class Stage { starting, holds_mutex, is_needed_now };
  struct Meeting;
  struct Piece {
    int fd;
    SharedFile::Part part;
    PrivateVector<MutableBytes> touched;
  };

  DeferredCopy() = default;
  void for_each_page(auto visit) const;
  void enter(Stage stage);
  void wait_for_exec();
  void copy_all() const;
  void copy_for_stopped_child() const;

  PrivateVector<Piece> pieces_;
  std::size_t bytes_ = 0;
  Meeting *meeting_ = nullptr; // In memory that both processes map.
  Descriptor begun_reader_;    // This pipe closes once the child holds the mutex, or never will.
  Descriptor begun_writer_;

  std::thread copier_;
  std::mutex stage_lock_; // Not futures, whose state would come from malloc.
  std::condition_variable stage_changed_;
  Stage stage_ = Stage::starting;
};

} // namespace weft::memory
