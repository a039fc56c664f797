// Starts operations and completes them, as early or as late as their flags allow.
#include "endpoint.hpp"
#include "region.hpp"

#include <algorithm>
#include <cstring>

namespace strict {
namespace {

constexpr std::byte scribble{0x5c};

// The part of an operation's context that belongs to the provider until its completion is read.
Bytes scratch_space(void *context) {
  const std::size_t size = model().mode & FI_CONTEXT2  ? sizeof(fi_context2)
                           : model().mode & FI_CONTEXT ? sizeof(fi_context)
                                                       : 0;
  require(context || size == 0, "FI_CONTEXT: the operation has no context");
  return {static_cast<std::byte *>(context), size};
}

Bytes bytes_at(void *start, std::size_t size) { return {static_cast<std::byte *>(start), size}; }
void *first(void **descriptors) { return descriptors ? *descriptors : nullptr; }

Bytes only_buffer(const auto &message) {
  require(message.iov_count == 1, "iov_limit is 1");
  return bytes_at(message.msg_iov->iov_base, message.msg_iov->iov_len);
}

Header transfer_header(Header::Kind kind, const fi_msg_rma &message) {
  require(message.rma_iov_count == 1 && message.rma_iov->len == only_buffer(message).size(),
          "the two sides of a transfer differ in size");
  return {.kind = kind, .address = message.rma_iov->addr, .key = message.rma_iov->key};
}

} // namespace

ssize_t Endpoint::receive(const fi_msg *message, std::uint64_t) {
  const Operation operation{
      message->context, {}, {only_buffer(*message), first(message->desc), FI_RECV}};
  if (admit(operation, receives_.size()) != 0)
    return -FI_EAGAIN;
  receives_.push_back(operation);
  match_messages();
  return 0;
}

ssize_t Endpoint::send(const fi_msg *message, std::uint64_t flags) {
  const Buffer source{only_buffer(*message), first(message->desc), FI_SEND};
  if (source.bytes.size() > Wire::largest_payload)
    return -FI_EMSGSIZE;
  return start(message->addr, {Header::message}, {message->context, source}, flags);
}

ssize_t Endpoint::write(const fi_msg_rma *message, std::uint64_t flags) {
  return start(message->addr, transfer_header(Header::write, *message),
               {message->context, {only_buffer(*message), first(message->desc), FI_WRITE}}, flags);
}

ssize_t Endpoint::read(const fi_msg_rma *message, std::uint64_t flags) {
  return start(message->addr, transfer_header(Header::read, *message),
               {message->context, {}, {only_buffer(*message), first(message->desc), FI_READ}},
               flags);
}

ssize_t Endpoint::update(const fi_msg_atomic *message, std::uint64_t flags) {
  return fetch(message, nullptr, nullptr, 0, flags);
}

ssize_t Endpoint::fetch(const fi_msg_atomic *message, fi_ioc *result, void **result_descriptor,
                        std::size_t results, std::uint64_t flags) {
  return compare(message, nullptr, nullptr, 0, result, result_descriptor, results, flags);
}

ssize_t Endpoint::compare(const fi_msg_atomic *message, const fi_ioc *expected,
                          void **expected_descriptor, std::size_t, fi_ioc *result,
                          void **result_descriptor, std::size_t, std::uint64_t flags) {
  const fi_op op = message->op;
  require(offers_atomic(message->datatype, op), "the atomic operation is not offered");
  require((op >= FI_CSWAP) == (expected != nullptr) && (op != FI_ATOMIC_READ || result),
          "the atomic operation does not belong to this call");
  const fi_datatype type = message->datatype;
  const std::size_t width = type == FI_UINT32 || type == FI_INT32 || type == FI_FLOAT ? 4 : 8;
  const auto load = [&](const fi_ioc &word, void **descriptor) -> std::uint64_t {
    Region::check_local(fid, first(descriptor), bytes_at(word.addr, width), FI_WRITE);
    return width == 4 ? *static_cast<std::uint32_t *>(word.addr)
                      : *static_cast<std::uint64_t *>(word.addr);
  };
  const Header header{.kind = Header::atomic,
                      .size = width,
                      .address = message->rma_iov->addr,
                      .key = message->rma_iov->key,
                      .op = op,
                      .type = type,
                      .operand = op == FI_ATOMIC_READ ? 0 : load(*message->msg_iov, message->desc),
                      .expected = expected ? load(*expected, expected_descriptor) : 0};
  Operation operation{message->context};
  if (result)
    operation.dest = {bytes_at(result->addr, width), first(result_descriptor), FI_READ};
  return start(message->addr, header, operation, flags);
}

ssize_t Endpoint::start(fi_addr_t to, Header header, Operation operation, std::uint64_t flags) {
  const Bytes source = operation.source.bytes;
  const std::size_t size = std::max({header.size, source.size(), operation.dest.bytes.size()});
  require(size <= model().message_size, "the operation is larger than max_msg_size");
  require(!(flags & FI_INJECT) || size <= model().inject_size,
          "FI_INJECT: the operation is larger than inject_size");
  require(!(flags & FI_FENCE), "FI_FENCE is not offered");
  require(!is_enabled_ || addresses_->entries.contains(to), "the peer is not in the address table");
  if (model().is_verbs && !has_pool_ && !(has_pool_ = Region::pin_pool()))
    return -FI_EAGAIN;
  if (header.kind == Header::read || (header.kind == Header::write && !(flags & FI_INJECT)))
    if (const int result =
            Region::pin_for_operation(source.empty() ? operation.dest.bytes : source))
      return result;
  if (const ssize_t result = admit(operation, started_.size()))
    return result;
  ++counts_[header.kind];
  segmented_ += model().is_verbs && header.kind == Header::message &&
                size > number_from("FI_OFI_RXM_BUFFER_SIZE", 16384);

  // Unless delivery was asked for, the completion comes before anything has left.
  const bool awaits_replies = flags & FI_DELIVERY_COMPLETE || !operation.dest.bytes.empty();
  const bool is_lent = awaits_replies && !(flags & FI_INJECT);
  header.operation = awaits_replies ? ++last_operation_ : 0;
  do {
    header.size = std::min(size - header.offset, Wire::largest_payload);
    wire_.send(addresses_->entries[to],
               {header, source.empty() ? source : source.subspan(header.offset, header.size)},
               is_lent ? Wire::Payload::lent : Wire::Payload::copied);
    ++operation.replies_due;
  } while ((header.offset += header.size) < size);

  if (!is_lent)
    operation.source = {};
  if (awaits_replies)
    started_.emplace(header.operation, operation);
  else
    completed_.push_back({operation.context, 0, 0});
  most_in_flight_ = std::max(most_in_flight_, started_.size());
  wire_.release_due();
  return 0;
}

// Returns an error to turn the operation away.
ssize_t Endpoint::admit(const Operation &operation, std::size_t queued) {
  require(is_enabled_, "the endpoint is not enabled");
  check_buffers(operation);
  const Bytes scratch = scratch_space(operation.context);
  if (queued >= model().queue_depth || roll(16) == 0)
    return roll(2) == 0 ? -FI_EAGAIN : -model().busy_error;
  require(scratch.empty() || contexts_in_use_.insert(operation.context).second,
          "FI_CONTEXT: the context belongs to an unfinished operation");
  std::ranges::fill(scratch, scribble);
  return 0;
}

void Endpoint::check_buffers(const Operation &operation) const {
  for (const Buffer &buffer : {operation.source, operation.dest})
    Region::check_local(fid, buffer.descriptor, buffer.bytes, buffer.access);
}

void Endpoint::take_reply(const Packet &reply) {
  Operation &operation = started_.at(reply.header.operation);
  check_buffers(operation);
  if (!operation.dest.bytes.empty())
    std::ranges::copy(reply.payload, &operation.dest.bytes[reply.header.offset]);
  if (--operation.replies_due == 0) {
    completed_.push_back({operation.context, 0, 0});
    started_.erase(reply.header.operation);
  }
}

ssize_t Endpoint::read_completions(std::span<fi_cq_msg_entry> entries) {
  constexpr int most_packets = 64;
  std::optional<Packet> packet;
  for (int count = 0; count < most_packets && (packet = wire_.receive()); ++count)
    packet->header.kind == Header::reply ? take_reply(*packet) : serve(*packet);
  wire_.release_due();

  entries = entries.first(std::min(entries.size(), completed_.size()));
  for (fi_cq_msg_entry &entry : entries) {
    entry = completed_.front();
    completed_.pop_front();
    const Bytes scratch = scratch_space(entry.op_context);
    require(std::ranges::count(scratch, scribble) == std::ssize(scratch),
            "FI_CONTEXT: the context was changed before its completion");
    contexts_in_use_.erase(entry.op_context);
  }
  return entries.empty() ? -FI_EAGAIN : std::ssize(entries);
}

} // namespace strict
