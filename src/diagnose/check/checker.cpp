#include "diagnose/check/checker.hpp"

#include "diagnose/entry.hpp"

namespace weft::diagnose {

void Checker::examine(const weft_context &context, const rma::Operation &op) const {
  ThreadRules::check_owner(op.routine, context);
  if (op.has_word())
    examine_words(op.routine, {op.word_name(), op.word}, op.update.width);
  if (op.kind == rma::Operation::Kind::atomic)
    return objects.check(op.routine, {"fetch", op.dest}, op.update.width);

  const auto &[block, count, dest_stride, source_stride] = op.strides;
  objects.check(op.routine, {"dest", op.dest}, block, count, dest_stride);
  objects.check(op.routine, {"source", op.source}, block, count, source_stride);
  if (count > 1 && std::cmp_less(std::min(dest_stride, source_stride), block))
    warn(op.routine, "a stride must be at least 1, and at least the size of a block");
}

void Checker::examine_words(Routine routine, rma::Argument words, std::size_t size,
                            std::size_t count) const {
  objects.check(routine, words, saturating_product(size, count));
  if (const std::size_t excess = reinterpret_cast<std::uintptr_t>(words.address) % size;
      excess != 0 && count > 0)
    fail(routine,
         "{} is misaligned: its address is {} past a multiple of {}, so access to it is "
         "not atomic; look for a packed structure, or a cast from bytes",
         words.name, excess, size);
}

void warn(Routine routine, std::string_view text) { warn_at(Entry::site(), routine, text); }

void warn_at(Site site, Routine routine, std::string_view text) {
  static std::mutex lock;
  static auto &given = *new std::set<std::pair<Site, std::string>>; // Exit may still warn.
  std::unique_lock guard(lock);
  if (!modes.checker->warns || !given.emplace(site, text).second)
    return;
  guard.unlock();
  if (modes.checker->findings.is_new_warning(fmt::format("{}{}", text, at(site))))
    report(routine + at(site), fmt::format("portability warning: {}", text));
}

} // namespace weft::diagnose
