// Pipes, and the table of descriptors that holds them.
#pragma once

#include "base/descriptor.hpp"

#include <optional>

namespace weft::oshrun {

// Both ends close on exec.
struct Pipe {
  Descriptor reader;
  Descriptor writer;
};

Pipe make_pipe();

// A pipe that is a terminal if `model` is one, so that stdio buffers it in the same way.
Pipe make_pipe_like(int model);

void make_nonblocking(const Descriptor &descriptor);

// A record is small enough to cross a pipe in one piece.
template <class Record>
void write_record(const Descriptor &pipe, const Record &record) {
  [[maybe_unused]] const ssize_t written = write(pipe.get(), &record, sizeof record);
}

template <class Record>
std::optional<Record> read_record(const Descriptor &pipe) {
  Record record{};
  if (read(pipe.get(), &record, sizeof record) != sizeof record)
    return std::nullopt;
  return record;
}

// Puts /dev/null in place of a closed standard stream, whose number a pipe would otherwise take.
void open_standard_streams();

// Raises the limit on open files to what a job needs. PMIx hangs if it runs out.
void reserve_descriptors(int pes);

} // namespace weft::oshrun
