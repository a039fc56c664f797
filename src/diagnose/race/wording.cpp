#include "diagnose/race/wording.hpp"

namespace weft::diagnose::race {
namespace {

int pe_number(const Witness &access) { return number(pe_of(access.kind.thread)); }

// It runs on a thread of the detector's making, which the program does not know.
bool is_triggered(const Witness &access) { return access.routine.ends_with("_when"); }

bool is_other_thread_of_pe(const Witness &one, const Witness &other) {
  return one.kind.thread != other.kind.thread && pe_number(one) == pe_number(other) &&
         !is_triggered(one) && !is_triggered(other);
}

bool is_coindexed(const Witness &access) { return access.routine.starts_with("coindexed"); }

std::string quiet_for(const Kind &kind) {
  return kind.context == default_context ? "shmem_quiet" : "shmem_ctx_quiet on its context";
}

std::string fence_for(const Kind &kind) {
  return kind.context == default_context ? "shmem_fence" : "shmem_ctx_fence on its context";
}

// The one was issued before the other, and nothing has completed it.
std::string cure_for_incomplete(const Witness &first, const Witness &second) {
  const Kind &kind = first.kind, &later = second.kind;
  const bool is_sent = kind.role == Role::atomic || (kind.role == Role::remote && kind.writes);
  const std::string subject = fmt::format("PE {}'s {}", pe_number(first),
                                          kind.role == Role::buffer   ? first.routine
                                          : kind.role == Role::atomic ? "atomic"
                                          : kind.writes               ? "put"
                                                                      : "get");
  if (kind.role == Role::buffer)
    return fmt::format("{} may still be {}; {} first", subject,
                       kind.writes ? "writing its result" : "reading its source",
                       kind.context == requests_context ||
                               first.routine.find("request") != std::string::npos
                           ? "wait for its request"
                           : "call " + quiet_for(kind));

  if (pe_number(first) == pe_number(second)) {
    const bool will_fence_do =
        is_sent && later.context == kind.context &&
        (later.role == Role::atomic || (later.role == Role::remote && later.writes));
    return will_fence_do
               ? fmt::format("{} may arrive after the later one; call {} between them", subject,
                             fence_for(kind))
               : fmt::format("{} is not complete, and a fence would not do; call {} between them",
                             subject, quiet_for(kind));
  }

  if (first.told.empty())
    return fmt::format("{} is not complete when PE {} goes on; call {} before synchronising",
                       subject, pe_number(second), quiet_for(kind));
  const std::string problem = fmt::format("{} is not complete at {}", subject, first.told);
  const Step &step = first.telling;
  if (step.sort == Step::sync && kind.context == default_context)
    return problem + (first.told.starts_with("shmem_sync_all")
                          ? "; use shmem_barrier_all"
                          : "; use a barrier, or call shmem_quiet before it");
  if (step.sort != Step::write || !is_sent || step.context != kind.context)
    return fmt::format("{}; call {} before that", problem, quiet_for(kind));
  return step.target == kind.target
             ? fmt::format("{}; call {} before that", problem, fence_for(kind))
             : fmt::format("{}; call {} before that, since a fence orders only what goes to one PE",
                           problem, quiet_for(kind));
}

std::string cure_for_atomics(const AtomicType &one, const AtomicType &other) {
  if (one.domain == AtomicType::processor || other.domain == AtomicType::processor)
    return "The language's atomics and OpenSHMEM's do not exclude each other; use OpenSHMEM's for "
           "both";
  if (one.domain != other.domain)
    return "Atomics on contexts of SHMEM_TEAM_SHARED and of SHMEM_TEAM_WORLD do not exclude each "
           "other; make both contexts from one of the two";
  return "Atomics of different types or sizes do not exclude each other; give both the same type";
}

} // namespace

std::string describe_access(const Witness &access, const Witness &other) {
  const Kind &kind = access.kind;
  const std::string who =
      is_other_thread_of_pe(access, other)
          ? fmt::format("PE {}, thread {},", pe_number(access), kind.thread % threads_per_pe)
          : fmt::format("PE {}", pe_number(access));
  const char *verb = !kind.writes ? "reads" : kind.type.width > 0 ? "updates" : "writes";
  const std::string means = !access.routine.empty() ? access.routine
                            : kind.type.width > 0   ? "an atomic of the language's"
                            : kind.writes           ? "a store"
                                                    : "a load";
  return fmt::format("{} {} with {} at {}", who, verb, means, access.place);
}

std::string describe_cure(const Witness &one, const Witness &other) {
  const Kind &a = one.kind, &b = other.kind;
  if (is_coindexed(one) || is_coindexed(other))
    return "Their segments are unordered; separate them with SYNC ALL, SYNC IMAGES, an event or a "
           "lock";
  if (a.type.width > 0 && b.type.width > 0)
    return cure_for_atomics(a.type, b.type);
  if (is_triggered(one) || is_triggered(other))
    return "A triggered operation runs at any time from the raising of its trigger until its "
           "request "
           "is complete; raise the trigger later, or wait for the request or the operation's "
           "signal";
  if (one.is_known_as_issued && a.is_deferred)
    return cure_for_incomplete(one, other);
  if (other.is_known_as_issued && b.is_deferred)
    return cure_for_incomplete(other, one);
  if (is_other_thread_of_pe(one, other))
    return "Nothing orders the two threads; have one wait for the other, with a join, a mutex or "
           "an OpenMP barrier";
  if (a.type.width > 0 || b.type.width > 0)
    return "An atomic does not exclude a plain access; make both atomic, or put a barrier between "
           "them";
  if (one.place == other.place && a.is_word && b.is_word)
    return "Nothing orders them; update the variable with an atomic, such as shmem_atomic_add, or "
           "under a lock";
  return "Nothing orders them; put a barrier between them, or have the later one wait for a "
         "signal, or hold one lock for both";
}

} // namespace weft::diagnose::race
