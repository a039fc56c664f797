#include "progress/engine.hpp"

namespace weft::progress {

Engine::Engine(Doorbell &doorbell, bool has_neighbours, fabric::Network *network)
    : Progress(network, has_neighbours, doorbell), thread(*this, network), network_(network) {
  if (network_)
    network_->attach(*this);
}

bool Engine::poll(Clock::time_point now) {
  if (network_)
    return network_->poll(network_->transport(), now);
  if (deadlines.is_due(now))
    deadlines.run(now, Program::polls);
  return false;
}

bool Engine::serve(Occasion occasion) {
  bool found_work = false;
  for (Source *source : sources_)
    found_work |= source->serve(occasion);
  return fibers.run() || found_work;
}

bool Engine::needs_serving() const {
  return fibers.has_tasks() || std::ranges::any_of(sources_, &Source::needs_serving);
}

bool Engine::serve_other_pes() {
  is_attended_.store(true, std::memory_order_relaxed); // Only a hint.
  return serve(Occasion::program_waits);
}

void Engine::before_waiting() {
  for (Source *source : sources_)
    source->before_waiting();
}

void Engine::attend() {
  is_attended_.store(true, std::memory_order_relaxed);
  if (network_)
    network_->catch_up();
  serve(Occasion::program_is_busy);
}

void Engine::meet_deadlines() {
  const Clock::time_point now = Clock::now();
  thread.note_presence(now);
  if (deadlines.is_due(now))
    poll(now);
}

bool Engine::sleep(Doorbell::Ticket ticket, Clock::duration limit) {
  if (network_)
    return thread.serve_while_asleep(ticket, limit);
  doorbell.wait(ticket, limit);
  return false;
}

void Engine::start_task(std::uint64_t queue, std::function<void()> task) {
  fibers.start(queue, std::move(task));
  leave_tasks_running();
}

// Resuming every fiber that yields would make starting N tasks cost N squared.
void Engine::leave_tasks_running() {
  constexpr std::size_t most_resumed = 16;
  fibers.run(most_resumed);
  if (fibers.has_tasks())
    thread.hand_over();
}

} // namespace weft::progress
