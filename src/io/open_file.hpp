// An I/O PE's descriptor of a file. A file that replaces another is written apart, in the same
// folder, and takes its name by one rename.
#pragma once

#include "base/kept_descriptor.hpp"
#include "base/types.hpp"

#include <filesystem>

namespace weft::io {

enum class Mode { read, update, replace };

// A failure is kept, as an errno value, and after one nothing more is written.
class OpenFile {
public:
  // The first I/O PE makes the file. Any others open it afterwards, with the same `token`.
  enum class Role { only, first, other };
  OpenFile(const char *path, Mode mode, Role role, std::uint64_t token);
  OpenFile(const OpenFile &) = delete;
  ~OpenFile(); // A replacement that has not been committed is removed.

  int error() const { return error_; }
  std::uint64_t size_at_open() const { return size_at_open_; }
  // Whether no other process can be writing to it.
  bool is_private() const { return mode_ == Mode::replace; }

  void write(std::uint64_t offset, Bytes data);
  // Returns how many bytes there were.
  std::size_t read(std::uint64_t offset, MutableBytes into);
  // Without `durably`, it only brings out the errors that a network file system has put off.
  void flush(bool durably);
  void commit();

private:
  bool succeeds(long result);
  Descriptor open_replacement(const char *path, Role role, std::uint64_t token);

  const Mode mode_;
  KeptDescriptor file_;
  int error_ = 0;
  std::uint64_t size_at_open_ = 0;

  std::filesystem::path replaced_;
  std::filesystem::path temporary_;
  bool owns_temporary_ = false; // That name exists, and this PE has made it.
};

} // namespace weft::io
