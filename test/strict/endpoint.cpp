#include "endpoint.hpp"

#include "region.hpp"

#include <sys/epoll.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <utility>

namespace strict {

AddressTable::AddressTable() : Object(FI_CLASS_AV) {
  static fi_ops_av table{};
  table.insert = Entry<&AddressTable::insert>::call;
  ops = &table;
}

// As under FI_AV_MAP, the numbers that it gives out are not indices.
int AddressTable::insert(const void *names, std::size_t count, fi_addr_t *out, std::uint64_t,
                         void *) {
  for (std::size_t i = 0; i < count; ++i) {
    Address &address = entries[out[i] = 0x10000 + 8 * entries.size()];
    std::memcpy(&address, static_cast<const Address *>(names) + i, sizeof address);
    require(address.job == job_identity, "the peer has another UUID");
  }
  move_table();
  return static_cast<int>(count);
}

Queue::Queue(bool has_descriptor)
    : Object(FI_CLASS_CQ), has_descriptor(has_descriptor),
      descriptor(epoll_create1(EPOLL_CLOEXEC)) {
  static fi_ops_cq table{};
  table.read = Entry<&Queue::read>::call;
  ops = &table;
  common_.control = Entry<&Queue::control>::call;
}

void Queue::arm(bool wanted) {
  if (!endpoint || std::exchange(is_armed, wanted) == wanted)
    return;
  armings += wanted;
  epoll_event readable{EPOLLIN, {}};
  for (const int source : endpoint->descriptors())
    epoll_ctl(descriptor.get(), wanted ? EPOLL_CTL_ADD : EPOLL_CTL_DEL, source, &readable);
}

ssize_t Queue::read(void *entries, std::size_t count) {
  if (model().polling_disarms)
    arm(false);
  return endpoint ? endpoint->read_completions({static_cast<fi_cq_msg_entry *>(entries), count})
                  : -FI_EAGAIN;
}

int Queue::control(int command, void *argument) {
  if (command != FI_GETWAIT || !has_descriptor)
    return -FI_ENOSYS;
  *static_cast<int *>(argument) = descriptor.get();
  return 0;
}

Endpoint::Endpoint(const fi_info &info)
    : Object(FI_CLASS_EP), wire_(job_identity),
      needs_transmit_context_(info.ep_attr->tx_ctx_cnt == FI_SHARED_CONTEXT) {
  common_.bind = Entry<&Endpoint::bind>::call;
  common_.control = Entry<&Endpoint::control>::call;
  names_.getname = Entry<&Endpoint::get_name>::call;
  messages_.recvmsg = Entry<&Endpoint::receive>::call;
  messages_.sendmsg = Entry<&Endpoint::send>::call;
  transfers_.writemsg = Entry<&Endpoint::write>::call;
  transfers_.readmsg = Entry<&Endpoint::read>::call;
  atomics_.writemsg = Entry<&Endpoint::update>::call;
  atomics_.readwritemsg = Entry<&Endpoint::fetch>::call;
  atomics_.compwritemsg = Entry<&Endpoint::compare>::call;
  cm = &names_;
  msg = &messages_;
  rma = &transfers_;
  atomic = &atomics_;
  ++open_count;
}

Endpoint::~Endpoint() {
  --open_count;
  if (queue_)
    queue_->endpoint = nullptr;
  if (!std::getenv("STRICT_COUNTS"))
    return;
  std::printf("endpoint messages=%ld writes=%ld reads=%ld atomics=%ld transmit_contexts=%d "
              "segmented=%ld most_in_flight=%zu armings=%ld local_mode=%d repeated=%ld "
              "pinned_in_passing=%ld\n",
              counts_[Header::message], counts_[Header::write], counts_[Header::read],
              counts_[Header::atomic], has_transmit_context_, segmented_, most_in_flight_,
              queue_ ? queue_->armings : 0, demands(FI_MR_LOCAL), Region::repeated,
              Region::made_for_operations);
  std::fflush(stdout);
}

int Endpoint::bind(struct fid *other, std::uint64_t) {
  require(!is_enabled_, "an endpoint was bound after it was enabled");
  if (other->fclass == FI_CLASS_AV) {
    depend_on(*(addresses_ = &as<AddressTable>(other)));
  } else if (other->fclass == FI_CLASS_STX_CTX) {
    depend_on(as<TransmitContext>(other));
    has_transmit_context_ = true;
  } else if (other->fclass == FI_CLASS_CQ && !as<Queue>(other).endpoint) {
    depend_on(*(queue_ = &as<Queue>(other)));
    queue_->endpoint = this;
    queue_->arm(true);
  } else {
    return -FI_ENOSYS;
  }
  return 0;
}

int Endpoint::control(int command, void *) {
  if (command != FI_ENABLE)
    return -FI_ENOSYS;
  require(addresses_ && queue_ && has_transmit_context_ == needs_transmit_context_,
          "an endpoint was enabled without its bindings");
  is_enabled_ = true;
  return 0;
}

int Endpoint::get_name(void *name, std::size_t *size) {
  if (std::exchange(*size, sizeof(Address)) < sizeof(Address))
    return -FI_ETOOSMALL;
  std::memcpy(name, &wire_.address(), sizeof(Address));
  return 0;
}

} // namespace strict
