// The provider serves a client that keeps the rules, and is as awkward as it claims to be.
#include "card.hpp"

#include <algorithm>
#include <atomic>
#include <thread>
#include <vector>

namespace strict::checks {
namespace {

void expect_on(const char *model, void (*action)(Card &)) {
  EXPECT_EXIT(run_on(model, action), testing::ExitedWithCode(0), "") << model;
}

TEST(Habits, EveryModelServesALawfulClient) {
  for (const char *model : {"verbs", "cxi", "efa", "psm3", "opx", "frugal"})
    expect_on(model, [](Card &card) {
      *card.memory = 42;
      card.write();
      must(card.complete() == card.context);
      card.read_back();
      must(*card.target == 42);
      *card.memory = 43;
      card.exchange(8, 8);
      must(card.complete() != card.complete() && *card.target == 43);
      for (fid *object : {&card.region->fid, &card.endpoint->fid, &card.queue->fid,
                          &card.addresses->fid, &card.domain->fid, &card.fabric->fid})
        must(fi_close(object) == 0);
    });
}

TEST(Habits, AClientMustAcceptEveryMode) {
  expect_on("frugal", [](Card &card) {
    fi_info *without_context = agreeable_hints(), *without_local = agreeable_hints();
    without_context->mode = 0;
    without_local->domain_attr->mr_mode &= ~FI_MR_LOCAL;
    for (const fi_info *hints : {without_context, without_local})
      must(fi_prov_ini()->getinfo(0, nullptr, nullptr, 0, hints, &card.info) == -FI_ENODATA);
  });
}

TEST(Habits, OperationsAreRefusedAndReordered) {
  expect_on("opx", [](Card &card) {
    for (fi_context2 &context : card.contexts) {
      card.context = &context;
      card.write();
    }
    std::vector<void *> completed(card.contexts.size());
    std::ranges::generate(completed, [&] { return card.complete(); });
    must(card.refusals > 0 && !std::ranges::is_sorted(completed));
  });
}

TEST(Habits, AWriteCompletesBeforeItLandsUnlessToldNotTo) {
  expect_on("opx", [](Card &card) {
    do {
      ++*card.memory;
      card.write(0);
      card.complete();
    } while (*card.target == *card.memory);
  });
}

TEST(Habits, VerbsAcknowledgesAWriteBeforeItLandsAndAReadFlushesIt) {
  expect_on("verbs", [](Card &card) {
    do {
      ++*card.memory;
      card.write();
      card.complete();
    } while (*card.target == *card.memory);
    const std::uint64_t written = *card.memory;
    card.read_back();
    must(*card.target == written);
  });
}

TEST(Habits, VerbsPinsOnlyWritableMemory) {
  expect_on("verbs", [](Card &card) {
    card.memory = map_memory();
    mprotect(card.memory, memory_size, PROT_READ);
    must(!card.registered(FI_WRITE));
  });
}

TEST(Habits, ResourcesRunOut) {
  expect_on("frugal", [](Card &card) {
    fid_cq *queue = nullptr;
    must(card.open_queue(FI_WAIT_FD, &queue) == -FI_ENOSYS);
    must(card.new_endpoint() && card.new_endpoint() && !card.new_endpoint());
    must(!card.registered(any_access, std::size_t{2} << 30));
  });
}

// Returns whether a round of the card's increments and the processor's lost any.
bool loses_updates(Card &card) {
  *card.memory = 1;
  *card.target = 0;
  std::atomic<bool> done = false;
  std::uint64_t added = 0;
  std::thread processor([&] {
    for (; !done; ++added)
      ++std::atomic_ref(*card.target);
  });
  for (int i = 0; i < 100; ++i) {
    card.atomic(FI_SUM);
    card.complete();
  }
  done = true;
  processor.join();
  return *card.target != added + 100;
}

TEST(Habits, OnlyACardsAtomicsLoseTheProcessorsUpdates) {
  expect_on("verbs", [](Card &card) { must(!loses_updates(card)); });
  expect_on("cxi", [](Card &card) {
    while (!loses_updates(card))
      ;
  });
}

} // namespace
} // namespace strict::checks
