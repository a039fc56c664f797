// Each of the provider's checks fires when its rule is broken.
#include "card.hpp"

#include <thread>

namespace strict::checks {
namespace {

struct Violation {
  const char *model;
  const char *message;
  void (*commit)(Card &); // A write follows, and its completion.
};

void resize(Card &card, std::size_t size) { card.here.iov_len = card.there.len = size; }

const Violation of_registration[] = {
    {"verbs", "FI_MR_LOCAL: the descriptor", [](Card &c) { c.descriptor = nullptr; }},
    {"verbs", "outside its region", [](Card &c) { c.here.iov_base = &c; }},
    {"verbs", "outside its region", [](Card &c) { c.there.addr = 0; }},
    {"cxi", "outside its region", [](Card &c) { c.there.addr = memory_size - 7; }},
    {"verbs", "the key is not", [](Card &c) { c.there.key = c.next_key - 1; }},
    {"efa", "for this access", [](Card &c) { c.use(c.registered(any_access & ~FI_WRITE)); }},
    {"opx", "for this access", [](Card &c) { c.use(c.registered(FI_REMOTE_READ)); }},
    {"cxi", "longer than mr_key_size",
     [](Card &c) {
       c.next_key = 1UL << 32;
       c.registered(any_access);
     }},
    {"cxi", "the region is not enabled", [](Card &c) { c.use(c.registered(any_access)); }},
    {"cxi", "before it was bound", [](Card &c) { fi_mr_enable(c.registered(any_access)); }},
    {"cxi", "region was bound after", [](Card &c) { c.enabled(c.region); }},
    {"frugal", "another endpoint's",
     [](Card &c) { c.use(c.enabled(c.registered(any_access), c.new_endpoint())); }},
    {"cxi", "the range is not mapped",
     [](Card &c) {
       munmap(c.target, memory_size / 2);
       c.registered(any_access);
     }},
    {"verbs", "forgotten the atomic's key",
     [](Card &c) {
       must(!c.registered(any_access, 8));
       c.atomic(FI_SUM);
       c.complete();
     }},
    {"cxi", "given back", [](Card &c) { madvise(c.target, memory_size / 2, MADV_DONTNEED); }},
    {"efa", "FI_MR_LOCAL: the descriptor",
     [](Card &c) {
       fid_mr *local = c.registered(FI_WRITE);
       c.descriptor = fi_mr_desc(local);
       c.write();
       fi_close(&local->fid);
       c.complete();
       std::_Exit(0);
     }},
};

const Violation of_operations[] = {
    {"psm3", "has no context", [](Card &c) { c.context = nullptr; }},
    {"opx", "belongs to an unfinished", [](Card &c) { c.write(); }},
    {"opx", "context was changed",
     [](Card &c) {
       c.write();
       c.contexts[0].internal[7] = nullptr;
       c.complete();
     }},
    {"efa", "larger than max_msg_size", [](Card &c) { resize(c, 8929); }},
    {"frugal", "larger than inject_size", [](Card &c) { c.write(FI_INJECT); }},
    {"cxi", "FI_FENCE", [](Card &c) { c.write(FI_FENCE); }},
    {"cxi", "iov_limit", [](Card &c) { c.iov_count = 2; }},
    {"cxi", "differ in size", [](Card &c) { c.there.len = 4; }},
    {"cxi", "not in the address table", [](Card &c) { c.peer = 0; }},
    {"opx", "unmapped before", [](Card &c) { munmap(c.memory, memory_size / 2); }},
    {"efa", "operation is not offered", [](Card &c) { c.atomic(FI_SUM); }},
    {"frugal", "operation is not offered", [](Card &c) { c.atomic(FI_BXOR); }},
    {"cxi", "does not belong to this call", [](Card &c) { c.atomic(FI_ATOMIC_READ); }},
    {"cxi", "misaligned",
     [](Card &c) {
       c.there.addr += 4;
       c.atomic(FI_SUM);
       c.complete();
     }},
    {"cxi", "longer than its buffer",
     [](Card &c) {
       c.exchange(9, 8);
       c.complete();
     }},
};

const Violation of_objects[] = {
    {"cxi", "closed before", [](Card &c) { fi_close(&c.endpoint->fid); }},
    {"verbs", "closed before", [](Card &c) { fi_close(&c.queue->fid); }},
    {"verbs", "closed before", [](Card &c) { fi_close(&c.addresses->fid); }},
    {"verbs", "closed before", [](Card &c) { fi_close(&c.domain->fid); }},
    {"verbs", "closed before", [](Card &c) { fi_close(&c.fabric->fid); }},
    {"opx", "endpoint is not enabled", [](Card &c) { c.endpoint = c.new_endpoint(); }},
    {"opx", "without its bindings", [](Card &c) { fi_enable(c.new_endpoint()); }},
    {"opx", "endpoint was bound after", [](Card &c) { fi_ep_bind(c.endpoint, &c.queue->fid, 0); }},
    {"efa", "no wait descriptor",
     [](Card &c) {
       fid *queue = &c.queue->fid;
       fi_trywait(c.fabric, &queue, 1);
     }},
    {"efa", "FI_EFA_FORK_SAFE", [](Card &) { std::ignore = fork(); }},
    {"opx", "taken the program's signal", [](Card &) { raise(SIGTERM); }},
    {"opx", "moving a table",
     [](Card &c) {
       std::thread([&c] { c.complete(); }).detach();
       for (;;)
         c.insert_own_address();
     }},
    {"verbs", "FI_UNIVERSE_SIZE",
     [](Card &c) {
       fi_av_attr attributes{};
       attributes.count = 49;
       fi_av_open(c.domain, &attributes, &c.addresses, nullptr);
     }},
    {"psm3", "no well-formed UUID",
     [](Card &c) {
       unsetenv("FI_PSM3_UUID");
       fi_domain(c.fabric, c.info, &c.domain, nullptr);
     }},
    {"opx", "another UUID",
     [](Card &c) {
       setenv("FI_OPX_UUID", "ffffffffffffffffffffffffffffffff", 1);
       fid_domain *of_another_job = nullptr;
       fi_domain(c.fabric, c.info, &of_another_job, nullptr);
       c.insert_own_address();
     }},
};

void commit(const Violation &violation) {
  Card card(violation.model);
  violation.commit(card);
  card.write();
  card.complete();
}

template <std::size_t Count>
void expect_each_to_abort(const Violation (&violations)[Count]) {
  for (const Violation &violation : violations)
    EXPECT_EXIT(commit(violation), testing::KilledBySignal(SIGABRT),
                std::string("strict provider: .*") + violation.message)
        << "row " << &violation - violations;
}

TEST(Violations, OfRegistration) { expect_each_to_abort(of_registration); }
TEST(Violations, OfOperations) { expect_each_to_abort(of_operations); }
TEST(Violations, OfObjects) { expect_each_to_abort(of_objects); }

} // namespace
} // namespace strict::checks
