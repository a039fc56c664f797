// The progress engine: the network, the messenger and the fibers of unfinished requests. A thread
// that waits in the library drives it, and otherwise the progress thread does.
#pragma once

#include "base/fibers.hpp"
#include "base/stall.hpp"
#include "comm/messenger.hpp"
#include "comm/progress_thread.hpp"

namespace weft::comm {

// Any thread may call anything here.
class Engine final : public Progress {
public:
  explicit Engine(Messenger::Setup setup);

  bool poll() override { return network_ && network_->poll(network_->transport()); }
  bool serve_other_pes() override;
  void before_waiting() override { fabric::Outbox::hurry_latest(); }
  bool sleep(Clock::duration limit) override;
  void note_work() override { thread.note_work(); }

  // Runs blocking code on a fiber, after the earlier tasks of its queue.
  void start_task(std::uint64_t queue, std::function<void()> task);

  // Counts the posted receives that no thread waits in. The progress thread looks after them.
  void note_unattended_receives(int change);

  // Posts a receive, and returns when it is matched. `explain` returns an Awaited, and
  // `while_long` is called after each sleep.
  [[gnu::always_inline]] void receive(PostedReceive &receive, auto &&explain, auto &&while_long) {
    Fiber *fiber = fibers.has_tasks() ? Fiber::current() : nullptr;
    if (fiber) [[unlikely]]
      return receive_on(*fiber, receive);
    messenger.post(receive);
    Stall stall;
    for (Waiter waiter(WaitsFor::other_pes, this); !receive.is_matched; messenger.poll(receive)) {
      if (waiter.has_just_slept()) [[unlikely]] {
        stall.note(waiter, explain);
        while_long();
      }
      waiter.pause();
    }
  }

  // As wait_for_others(), for what this engine brings about.
  void wait(auto &&condition, auto &&explain) {
    wait_for_others([&] { return condition() || (serve_from_thread() && condition()); }, explain,
                    this);
  }

  // For the progress thread. A neighbour's message wakes nobody, so while the first is true it
  // calls the third from time to time, unless the program has served since it last asked the
  // second.
  bool has_background_work() const {
    return fibers.has_tasks() || unattended_receives_ > 0 || messenger.has_backlog();
  }
  bool was_attended() { return is_attended_.exchange(false); }
  bool serve_in_background();

  Fibers fibers;
  Messenger messenger;
  ProgressThread thread;

private:
  void receive_on(Fiber &fiber, PostedReceive &receive);
  bool serve_from_thread() {
    return !(fibers.has_tasks() && Fiber::current()) && serve_other_pes();
  }

  fabric::Network *const network_;
  std::atomic<int> unattended_receives_ = 0;
  std::atomic<bool> is_attended_ = false;
};

} // namespace weft::comm
