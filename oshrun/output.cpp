#include "output.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <memory>
#include <thread>

namespace weft::oshrun {
namespace {

bool same_file(int first, int second) {
  struct stat a {};
  struct stat b {};
  return fstat(first, &a) == 0 && fstat(second, &b) == 0 && a.st_dev == b.st_dev &&
         a.st_ino == b.st_ino;
}

} // namespace

Streams Output::connect(int pe) {
  const std::string tag = tagged_ ? fmt::format("[{}] ", pe) : "";
  const bool prompts = pe == 0; // Only it can read an answer.
  return {add_source(make_pipe_like(STDOUT_FILENO), STDOUT_FILENO, tag, prompts),
          add_source(make_pipe(), STDERR_FILENO, tag, prompts)};
}

Descriptor Output::add_source(Pipe pipe, int destination, std::string tag, bool prompts) {
  make_nonblocking(pipe.reader);
  const int file = same_file(destination, STDOUT_FILENO) ? 0 : 1;
  sources_[file].push_back({std::move(pipe.reader), destination, std::move(tag), prompts});
  return std::move(pipe.writer);
}

void Output::start() {
  // Sources are served in order, so a PE's last words come before the news of its end.
  announcements_ = add_source(make_pipe(), STDERR_FILENO, "oshrun: ", false);
  make_nonblocking(announcements_);

  Pipe stop = make_pipe();
  Pipe results = make_pipe();
  make_nonblocking(results.reader);
  stop_ = std::move(stop.writer);
  results_ = std::move(results.reader);

  // A thread owns all that it uses, since oshrun may exit while it is blocked in a write.
  const auto ends = std::make_shared<Pipe>(Pipe{std::move(stop.reader), std::move(results.writer)});
  for (auto &sources : sources_) {
    std::thread([ends, merger = LineMerger(std::move(sources))]() mutable {
      // The merger then closes its pipes: after a failed write, the PEs' own writes fail too.
      write_record(ends->writer, merger.run(ends->reader.get()));
    }).detach();
    ++threads_;
  }
}

void Output::announce(std::string_view text) {
  const std::string line = fmt::format("{}\n", text);
  [[maybe_unused]] const ssize_t written = write(announcements_.get(), line.data(), line.size());
}

std::optional<int> Output::next_result() {
  const auto result = read_record<int>(results_);
  if (result && --threads_ == 0)
    results_ = {};
  return result;
}

} // namespace weft::oshrun
