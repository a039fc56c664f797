#include "base/fibers.hpp"

#include "base/error.hpp"
#include "base/sanitizer_fibers.hpp"
#include "base/thread_sanitizer.hpp"
#include "base/types.hpp"

#include <ucontext.h>

#include <algorithm>
#include <csignal>
#include <mutex>
#include <utility>

namespace weft {
namespace {

// The first so many stacks are kept between tasks, since mapping one takes microseconds. A later
// one might hold on to a whole slab.
constexpr int most_kept_stacks = 64;

thread_local Fiber *running_fiber = nullptr;

} // namespace

// One end of a switch between stacks.
// A sanitizer must be told of each change of stack. The thread sanitizer is told only if it checks
// the library; otherwise it ignores the fiber with its thread.
struct Fiber::Execution {
  ucontext_t registers{};
  const void *stack = nullptr;
  std::size_t stack_size = 0;
  void *sanitizer_fiber = nullptr;

  void note_arrival_from_here(void *saved) {
    if (__sanitizer_finish_switch_fiber)
      __sanitizer_finish_switch_fiber(saved, &stack, &stack_size);
  }

  void switch_to(Execution &other) {
    void *saved = nullptr;
    if (__sanitizer_start_switch_fiber)
      __sanitizer_start_switch_fiber(&saved, other.stack, other.stack_size);
    if (thread_sanitizer::instruments_library) {
      sanitizer_fiber = __tsan_get_current_fiber();
      __tsan_switch_to_fiber(other.sanitizer_fiber, 0);
    }
    swapcontext(&registers, &other.registers);
    other.note_arrival_from_here(saved);
  }
};

// What a fiber needs in order to run.
struct Fiber::Body {
  Body(FiberStack taken, bool is_kept) : stack(std::move(taken)), is_kept(is_kept) {
    own.stack = stack.start();
    own.stack_size = FiberStack::size;
    own.sanitizer_fiber = thread_sanitizer::instruments_library ? __tsan_create_fiber(0) : nullptr;
    getcontext(&own.registers);
    own.registers.uc_stack = {stack.start(), 0, FiberStack::size};
    makecontext(&own.registers, run_tasks, 0);
  }
  ~Body() {
    if (thread_sanitizer::instruments_library)
      __tsan_destroy_fiber(own.sanitizer_fiber);
  }

  const FiberStack stack;
  const bool is_kept;
  Execution own;
  Execution resumer;
};

Fiber::Fiber(Fibers &scheduler) : scheduler_(scheduler) { is_any_made_ = true; }

Fiber::~Fiber() = default;

// Never inlined, so that no caller keeps the variable's address while its fiber changes threads.
[[gnu::noinline]] Fiber *Fiber::look_up() {
  asm volatile("");
  return running_fiber;
}

void Fiber::run_tasks() try {
  Fiber &self = *current();
  self.body_->resumer.note_arrival_from_here(nullptr);
  for (;; self.suspend(State::idle))
    while (const auto task = self.scheduler_.next_task(self)) {
      task();
      ++self.scheduler_.finished_;
    }
} catch (const std::exception &error) {
  fail_on("a request", error);
}

Fiber::State Fiber::resume() {
  // A switch also sets the signal mask, which must stay the thread's own.
  pthread_sigmask(SIG_SETMASK, nullptr, &body_->own.registers.uc_sigmask);
  Fiber *outer = std::exchange(running_fiber, this);
  body_->resumer.switch_to(body_->own);
  running_fiber = outer;
  return next_;
}

void Fiber::suspend(State next) {
  next_ = next;
  body_->own.switch_to(body_->resumer);
}

void Fiber::wake() {
  const std::lock_guard guard(scheduler_.lock_);
  is_woken_ = state_ != State::idle;
  if (state_ == State::parked)
    scheduler_.make_ready(*this);
}

void Fibers::start(std::uint64_t queue, std::function<void()> task) {
  const std::lock_guard guard(lock_);
  if (!by_queue_.contains(queue)) {
    Fiber &fiber = take_idle();
    by_queue_[queue] = &fiber;
    fiber.queue_ = queue;
    fiber.is_woken_ = true;
    make_ready(fiber);
    ++busy_count_;
  }
  by_queue_[queue]->tasks_.push_back(std::move(task));
}

std::function<void()> Fibers::next_task(Fiber &fiber) {
  const std::lock_guard guard(lock_);
  if (fiber.tasks_.empty()) {
    by_queue_.erase(fiber.queue_);
    return nullptr;
  }
  std::function<void()> task = std::move(fiber.tasks_.front());
  fiber.tasks_.pop_front();
  return task;
}

void Fibers::make_ready(Fiber &fiber) {
  fiber.state_ = Fiber::State::ready;
  ready_.push_back(&fiber);
  ready_count_.store(ready_.size(), std::memory_order_relaxed); // Only a hint for run().
}

Fiber &Fibers::take_idle() {
  if (idle_.empty() && retired_.empty())
    retired_.push_back(all_.emplace_back(std::make_unique<Fiber>(*this)).get());
  std::vector<Fiber *> &spare = idle_.empty() ? retired_ : idle_;
  Fiber &fiber = *spare.back();
  if (!fiber.body_)
    fiber.body_ =
        std::make_unique<Fiber::Body>(stacks_.take(busy_count_), busy_count_ < most_kept_stacks);
  spare.pop_back();
  return fiber;
}

void Fibers::make_idle(Fiber &fiber, std::unique_lock<AdaptiveMutex> &guard) {
  --busy_count_;
  if (fiber.body_->is_kept)
    return idle_.push_back(&fiber);
  std::unique_ptr<Fiber::Body> body = std::move(fiber.body_);
  retired_.push_back(&fiber);
  guard.unlock();
  body.reset();
  guard.lock();
}

bool Fibers::run_ready(std::size_t at_most) {
  using State = Fiber::State;
  bool had_reason = false;
  std::unique_lock guard(lock_);
  for (std::size_t turns = std::min(ready_.size(), at_most); turns > 0 && !ready_.empty();
       --turns) {
    Fiber &fiber = *ready_.front();
    ready_.pop_front();
    ready_count_.store(ready_.size(), std::memory_order_relaxed);
    fiber.state_ = State::running;
    had_reason |= std::exchange(fiber.is_woken_, false);
    ++running_;
    guard.unlock();
    const State next = fiber.resume();
    guard.lock();
    --running_;
    fiber.state_ = next;
    if (next == State::idle)
      make_idle(fiber, guard);
    else if (next == State::ready || fiber.is_woken_)
      make_ready(fiber);
  }
  return had_reason;
}

bool Fibers::all_wait() {
  const std::lock_guard guard(lock_);
  return running_ == 0 && std::ranges::none_of(ready_, &Fiber::is_woken_);
}

} // namespace weft
