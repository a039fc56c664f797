// An endpoint and what is bound to it. Nothing moves unless its queue is read.
#pragma once

#include "object.hpp"
#include "wire.hpp"

#include <rdma/fi_cm.h>
#include <rdma/fi_rma.h>

#include <deque>
#include <set>

namespace strict {

class Endpoint;

struct AddressTable : Object<AddressTable, fid_av> {
  AddressTable();
  int insert(const void *names, std::size_t count, fi_addr_t *out, std::uint64_t flags, void *);

  std::map<fi_addr_t, Address> entries;
};

struct Queue : Object<Queue, fid_cq> {
  explicit Queue(bool has_descriptor);
  ssize_t read(void *entries, std::size_t count);
  int control(int command, void *argument);
  void arm(bool wanted);

  bool has_descriptor;
  bool is_armed = false;
  long armings = 0;
  Endpoint *endpoint = nullptr;
  // An epoll set, since the descriptor may be asked for before an endpoint is bound.
  weft::Descriptor descriptor;
};

struct TransmitContext : Object<TransmitContext, fid_stx> {
  TransmitContext() : Object(FI_CLASS_STX_CTX) {}
};

bool offers_atomic(fi_datatype type, fi_op op);

class Endpoint : public Object<Endpoint, fid_ep> {
public:
  static inline int open_count = 0;

  explicit Endpoint(const fi_info &info);
  ~Endpoint();

  ssize_t read_completions(std::span<fi_cq_msg_entry> entries);
  std::array<int, 2> descriptors() const { return wire_.descriptors(); }
  bool has_completions() const { return !completed_.empty(); }

private:
  struct Buffer {
    Bytes bytes = {};
    void *descriptor = nullptr;
    std::uint64_t access = 0;
  };
  struct Operation {
    void *context;
    Buffer source = {};
    Buffer dest = {};
    std::size_t replies_due = 0;
  };

  // Setting up, in endpoint.cpp.
  int bind(struct fid *other, std::uint64_t flags);
  int control(int command, void *argument);
  int get_name(void *name, std::size_t *size);

  // Starting and completing operations, in initiator.cpp.
  ssize_t receive(const fi_msg *message, std::uint64_t flags);
  ssize_t send(const fi_msg *message, std::uint64_t flags);
  ssize_t write(const fi_msg_rma *message, std::uint64_t flags);
  ssize_t read(const fi_msg_rma *message, std::uint64_t flags);
  ssize_t update(const fi_msg_atomic *message, std::uint64_t flags);
  ssize_t fetch(const fi_msg_atomic *message, fi_ioc *result, void **result_descriptor,
                std::size_t results, std::uint64_t flags);
  ssize_t compare(const fi_msg_atomic *message, const fi_ioc *expected, void **expected_descriptor,
                  std::size_t, fi_ioc *result, void **result_descriptor, std::size_t,
                  std::uint64_t flags);
  ssize_t start(fi_addr_t to, Header header, Operation operation, std::uint64_t flags);
  ssize_t admit(const Operation &operation, std::size_t queued);
  void check_buffers(const Operation &operation) const;
  void take_reply(const Packet &reply);

  // Serving peers, in target.cpp.
  void serve(const Packet &packet);
  void hold_write(const Packet &packet);
  void land_writes(const Address &from);
  void match_messages();

  Wire wire_;
  AddressTable *addresses_ = nullptr;
  Queue *queue_ = nullptr;
  const bool needs_transmit_context_;
  bool has_transmit_context_ = false;
  bool is_enabled_ = false;
  fi_ops_cm names_{};
  fi_ops_msg messages_{};
  fi_ops_rma transfers_{};
  fi_ops_atomic atomics_{};

  std::uint64_t last_operation_ = 0;
  std::map<std::uint64_t, Operation> started_;
  std::deque<Operation> receives_;
  std::deque<std::vector<std::byte>> unmatched_;
  std::deque<fi_cq_msg_entry> completed_;
  std::set<void *> contexts_in_use_;
  std::array<long, Header::reply> counts_{}; // By kind.
  long segmented_ = 0;                       // Messages too large for one of rxm's buffers.
  std::size_t most_in_flight_ = 0;
  bool has_pool_ = false;

  // Writes that have been acknowledged, by their sender.
  std::map<Address, std::vector<std::pair<Header, std::vector<std::byte>>>> unlanded_;
};

} // namespace strict
