#include "memory/deferred_copy.hpp"

#include "base/signals.hpp"
#include "memory/system_sizes.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include <numeric>

namespace weft::memory {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t deferred_from = 8_MiB;
constexpr std::size_t most_runs = 4096; // Each takes two of a process's 65,530 mappings.

// About a tenth of the time that the copy would take, which a child that stays pays on top.
std::chrono::milliseconds time_to_exec(std::size_t bytes) { return 20ms + 1ms * (bytes / 8_MiB); }

std::size_t size_of_runs(const PrivateVector<MutableBytes> &runs) {
  return std::transform_reduce(runs.begin(), runs.end(), std::size_t{0}, std::plus(),
                               [](Bytes run) { return run.size(); });
}

// A raw system call: libfabric may hook mmap with a lock, which a forked child can find held.
bool map_privately(MutableBytes pages, int fd, std::size_t offset) {
  const int flags = MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE | (fd < 0 ? MAP_ANONYMOUS : 0);
  return pages.empty() || syscall(SYS_mmap, pages.data(), pages.size(), PROT_READ | PROT_WRITE,
                                  flags, fd, offset) != -1;
}

// Atomic, since the child's own code is running, and may be writing to the same byte.
[[gnu::no_sanitize_address, gnu::no_sanitize_thread]] void rewrite_first_byte(std::byte *page) {
  auto *byte = reinterpret_cast<volatile char *>(page);
  for (char seen = 0;
       !__atomic_compare_exchange_n(byte, &seen, seen, true, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);) {
  }
}

bool is_stopped(pid_t child) {
  siginfo_t state{};
  return waitid(P_PID, child, &state, WSTOPPED | WNOHANG | WNOWAIT) == 0 && state.si_pid == child;
}

} // namespace

struct DeferredCopy::Meeting {
  pthread_mutex_t copying;
  pid_t child;
};

bool DeferredCopy::suits(const PrivateVector<MutableBytes> &touched) {
  return touched.size() <= most_runs && size_of_runs(touched) >= deferred_from;
}

std::unique_ptr<DeferredCopy> DeferredCopy::prepare() {
  std::unique_ptr<DeferredCopy> copy(new DeferredCopy);
  void *page =
      mmap(nullptr, sizeof(Meeting), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (page == MAP_FAILED)
    return nullptr;
  copy->meeting_ = static_cast<Meeting *>(page);

  pthread_mutexattr_t kind;
  pthread_mutexattr_init(&kind);
  pthread_mutexattr_setpshared(&kind, PTHREAD_PROCESS_SHARED);
  pthread_mutexattr_setrobust(&kind, PTHREAD_MUTEX_ROBUST);
  int ends[2];
  if (pthread_mutex_init(&copy->meeting_->copying, &kind) != 0 || pipe2(ends, O_CLOEXEC) != 0)
    return nullptr;
  copy->begun_reader_ = Descriptor(ends[0]);
  copy->begun_writer_ = Descriptor(ends[1]);
  return copy;
}

DeferredCopy::~DeferredCopy() {
  if (meeting_)
    syscall(SYS_munmap, meeting_, sizeof *meeting_);
}

void DeferredCopy::add(int fd, SharedFile::Part part, PrivateVector<MutableBytes> touched) {
  bytes_ += size_of_runs(touched);
  pieces_.push_back({fd, part, std::move(touched)});
}

void DeferredCopy::for_each_page(auto visit) const {
  for (const Piece &piece : pieces_)
    for (const MutableBytes run : piece.touched)
      for (std::size_t at = 0; at < run.size(); at += page_size())
        visit(&run[at]);
}

void DeferredCopy::enter(Stage stage) {
  const std::lock_guard guard(stage_lock_);
  stage_ = stage;
  stage_changed_.notify_all();
}

void DeferredCopy::wait_for_exec() {
  std::unique_lock guard(stage_lock_);
  stage_changed_.wait_for(guard, time_to_exec(bytes_),
                          [&] { return stage_ == Stage::is_needed_now; });
}

void DeferredCopy::copy_all() const { for_each_page(rewrite_first_byte); }

void DeferredCopy::copy_for_stopped_child() const {
  for_each_page([&](std::byte *page) {
    char byte = 0;
    const iovec here{&byte, 1};
    const iovec there{page, 1};
    if (process_vm_readv(meeting_->child, &here, 1, &there, 1, 0) == 1)
      process_vm_writev(meeting_->child, &here, 1, &there, 1, 0);
  });
}

void DeferredCopy::wait_in_parent() {
  begun_writer_ = {};
  char none = 0;
  TEMP_FAILURE_RETRY(read(begun_reader_.get(), &none, 1));

  // A child that has stopped itself waits for its parent, and its thread has stopped with it.
  for (;;) {
    timespec next_look{time(nullptr) + 1, 0};
    if (pthread_mutex_timedlock(&meeting_->copying, &next_look) != ETIMEDOUT)
      break;
    if (is_stopped(meeting_->child))
      return copy_for_stopped_child();
  }
  pthread_mutex_unlock(&meeting_->copying);
}

bool DeferredCopy::begin_in_child() {
  // The holes become anonymous memory, or the child would see what the parent puts in them.
  for (const auto &[fd, part, touched] : pieces_) {
    std::byte *mapped_to = part.pages.data();
    for (const MutableBytes run : touched) {
      if (!map_privately({mapped_to, run.data()}, -1, 0) ||
          !map_privately(run, fd, part.offset + (run.data() - part.pages.data())))
        return false;
      mapped_to = run.data() + run.size();
    }
    if (!map_privately({mapped_to, part.pages.data() + part.pages.size()}, -1, 0))
      return false;
  }

  meeting_->child = getpid();
  try {
    copier_ = start_thread("weft-fork", [this] {
      pthread_mutex_lock(&meeting_->copying);
      enter(Stage::holds_mutex);
      wait_for_exec();
      copy_all();
      pthread_mutex_unlock(&meeting_->copying);
    });
    std::unique_lock guard(stage_lock_);
    stage_changed_.wait(guard, [&] { return stage_ != Stage::starting; });
  } catch (const Error &) {
    copy_all();
  }
  begun_reader_ = {};
  begun_writer_ = {};
  return true;
}

void DeferredCopy::finish_in_child() {
  enter(Stage::is_needed_now);
  if (copier_.joinable())
    copier_.join();
}

} // namespace weft::memory
