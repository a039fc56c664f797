// An I/O PE's descriptor of a file.
#pragma once

#include "base/types.hpp"
#include "io/failure.hpp"
#include "io/replacement.hpp"

namespace weft::io {

enum class Mode { read, update, replace };

// The first failure is kept, as an errno value, and after it nothing more is written or read.
class OpenFile {
public:
  // The first I/O PE makes the file, with a random `token`. Any others open it afterwards, with the
  // first one's token().
  enum class Role { only, first, other };
  OpenFile(std::string path, Mode mode, Role role, std::uint64_t token);

  int error() const { return error_; }
  std::uint64_t token() const { return token_; }
  std::uint64_t size_at_open() const { return size_at_open_; }
  std::uint64_t block_size() const { return block_size_; }
  // Whether no other process can be writing to it.
  bool is_private() const { return mode_ == Mode::replace; }

  // Empty unless it is a regular file.
  const std::filesystem::path &folder() const { return folder_; }

  void note_lost_write() { error_ = error_ == 0 ? EIO : error_; }
  void write(std::uint64_t offset, Bytes data);
  // Returns how many bytes there were.
  std::size_t read(std::uint64_t offset, MutableBytes into);
  // Without `durably`, it only brings out the errors that a network file system has put off.
  void flush(bool durably);

  // Without `commits`, a replacement is removed.
  void close(bool commits);
  // For a file that the program will never close, and so cannot ask about. It removes a
  // replacement, and prints what has been lost. Returns the errno value for that, or 0.
  int settle();

private:
  bool succeeds(long result);
  void note(const Failure &failure);
  Descriptor open_as(Role role);

  const std::string path_;
  std::filesystem::path folder_;
  const Mode mode_;
  std::uint64_t token_; // A replacement's temporary name, or else the file's inode number.
  KeptDescriptor file_;
  std::optional<Replacement> replacement_; // Only on the first I/O PE.
  int error_ = 0;
  bool has_reported_loss_ = false;
  std::uint64_t size_at_open_ = 0;
  std::uint64_t block_size_ = 0;
  std::uint64_t end_of_writes_ = 0;
};

} // namespace weft::io
