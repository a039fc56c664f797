#include "line_merger.hpp"

#include <cerrno>

namespace weft::oshrun {
namespace {

using namespace std::chrono_literals;

// A source that holds this much is not read, so a slow reader slows the PEs down.
constexpr std::size_t hold_limit = 256 << 10;
// The sources that wait for a long line share this, since they may have long lines too.
constexpr std::size_t room_behind_long_line = 256 << 20;
// What a pipe can hold, and so an end to what a process that outlives the job may add.
constexpr std::size_t drain_size = 1 << 20;
constexpr auto prompt_delay = 50ms;
// A full stdio buffer also ends in the middle of a line, but nobody meant that as a prompt.
constexpr ssize_t stdio_block = 4096;

// How long an open line keeps others waiting. At a terminal, the user's answer often ends it.
Clock::duration patience(int destination) { return isatty(destination) ? 250ms : 5000ms; }

bool is_finished(const LineMerger::Source &source) { return !source.pipe && source.held.empty(); }

} // namespace

LineMerger::LineMerger(std::vector<Source> sources) : sources_(std::move(sources)) {}

int LineMerger::run(int stop) {
  while (write_error_ == 0 && !std::ranges::all_of(sources_, is_finished)) {
    if (!wait_for_input(stop))
      for (Source &source : sources_) {
        read_from(source, source.held.size() + drain_size);
        source.pipe = {};
      }
    write_what_is_ready();
  }
  return write_error_;
}

// Reads what arrives before held text is next due. Returns false when told to stop.
bool LineMerger::wait_for_input(int stop) {
  std::vector<pollfd> watched;
  Deadline due = never;
  for (const Source &source : sources_) {
    watched.push_back({source.held.size() < room_of(source) ? source.pipe.get() : -1, POLLIN, 0});
    if (source.held.empty())
      continue;
    if (must_wait(source))
      due = std::min(due, open_line_expiry_);
    else if (ready_size(source) > 0)
      due = Clock::now();
    else
      due = std::min(due, source.prompt_at);
  }
  watched.push_back({stop, POLLIN, 0});
  poll_until(watched, due);

  for (std::size_t i = 0; i < sources_.size(); ++i)
    if (watched[i].revents != 0)
      read_from(sources_[i], room_of(sources_[i]));
  return watched.back().revents == 0;
}

void LineMerger::read_from(Source &source, std::size_t limit) {
  while (source.pipe && source.held.size() < limit) {
    char buffer[1 << 16];
    const ssize_t size = read(source.pipe.get(), buffer, sizeof buffer);
    if (size < 0 && errno == EAGAIN)
      return;
    if (size <= 0) {
      source.pipe = {};
      return;
    }
    source.held.append(buffer, size);
    const bool may_prompt = source.prompts && size % stdio_block != 0;
    source.prompt_at = may_prompt ? std::min(source.prompt_at, Clock::now() + prompt_delay) : never;
  }
}

void LineMerger::write_what_is_ready() {
  if (open_line_)
    write_lines(*open_line_, ready_size(*open_line_));
  for (Source &source : sources_)
    if (!must_wait(source))
      write_lines(source, ready_size(source));
}

std::size_t LineMerger::room_of(const Source &source) const {
  return must_wait(source) ? most_waiting_ : hold_limit;
}

// How much of what a source holds may be written.
std::size_t LineMerger::ready_size(const Source &source) const {
  if (const std::size_t newline = source.held.rfind('\n'); newline != std::string::npos)
    return newline + 1;
  const bool is_prompt = Clock::now() >= source.prompt_at;
  return !source.pipe || source.held.size() >= hold_limit || is_prompt ? source.held.size() : 0;
}

bool LineMerger::must_wait(const Source &source) const {
  return open_line_ && open_line_ != &source && !is_finished(*open_line_) &&
         source.held.size() < most_waiting_ && Clock::now() < open_line_expiry_;
}

void LineMerger::write_lines(Source &source, std::size_t size) {
  if (size == 0)
    return;
  const bool continues = open_line_ == &source;
  std::string text = open_line_ && !continues ? "\n" : "";
  for (std::size_t start = 0, end = 0; start < size; start = end) {
    end = source.tag.empty() ? size : std::min(source.held.find('\n', start), size - 1) + 1;
    if (start > 0 || !continues)
      text += source.tag;
    text.append(source.held, start, end - start);
  }
  write_fully(source.destination, text);

  source.held.erase(0, size);
  if (source.prompt_at != never)
    source.prompt_at = source.held.empty() ? never : Clock::now() + prompt_delay;
  open_line_ = text.back() == '\n' ? nullptr : &source;
  // A long line that keeps coming keeps its turn; a trickle of dots does not.
  if (open_line_ && (!continues || size >= hold_limit)) {
    open_line_expiry_ = Clock::now() + patience(source.destination);
    most_waiting_ =
        std::max(hold_limit, size >= hold_limit ? room_behind_long_line / sources_.size() : 0);
  }
}

void LineMerger::write_fully(int destination, std::string_view text) {
  while (!text.empty() && write_error_ == 0) {
    const ssize_t size = write(destination, text.data(), text.size());
    if (size >= 0) {
      text.remove_prefix(size);
    } else if (errno == EAGAIN) { // Whoever shares the file has made it non-blocking.
      pollfd writable{destination, POLLOUT, 0};
      poll_until({&writable, 1}, never);
    } else {
      write_error_ = errno;
    }
  }
}

} // namespace weft::oshrun
