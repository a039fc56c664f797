// Giving a job to the site's launcher.
#pragma once

#include "launcher.hpp"
#include "layout.hpp"
#include "words.hpp"

namespace weft::oshrun {

struct HandOff {
  Words command;
  Launcher::Dialect dialect;
};

HandOff plan_hand_off(const Options &options, const Layout &layout,
                      const std::optional<Allocation> &allocation);

// What a dry run shows for a job that needs no other launcher.
Words local_command(const Options &options, const Layout &layout);

// oshrun becomes the command, so signals, streams and the status need no go-between.
[[noreturn]] void become(Words command);

} // namespace weft::oshrun
