#include "output.hpp"

#include "base/error.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <memory>
#include <thread>

namespace weft::oshrun {
namespace {

struct stat describe_file(int descriptor) {
  struct stat file {};
  check_system(fstat(descriptor, &file), "examine an output stream");
  return file;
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
  const struct stat file = describe_file(destination);
  const bool may_have_audience = !S_ISREG(file.st_mode);
  sources_[{file.st_dev, file.st_ino}].push_back(
      {std::move(pipe.reader), destination, std::move(tag), prompts && may_have_audience});
  return std::move(pipe.writer);
}

void Output::start() {
  // Sources are served in order, so a PE's last words come before the news of its end.
  announcements_ = add_source(make_pipe(), STDERR_FILENO, "oshrun: ", false);
  make_nonblocking(announcements_);
  fcntl(announcements_.get(), F_SETPIPE_SZ, 1 << 20); // A roll call has up to a line for each PE.

  Pipe stop = make_pipe();
  Pipe results = make_pipe();
  make_nonblocking(results.reader);
  stop_ = std::move(stop.writer);
  results_ = std::move(results.reader);

  // A thread owns all that it uses, since oshrun may exit while it is blocked in a write.
  const auto ends = std::make_shared<Pipe>(Pipe{std::move(stop.reader), std::move(results.writer)});
  for (auto &[file, sources] : sources_) {
    LineMerger lines(std::move(sources));
    std::thread([ends, merger = std::move(lines)]() mutable {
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
