// Getting a program's arguments and variables through another launcher unchanged.
//
// Launchers end the program's words at a lone ":", strip quotes, split values at commas, and pick
// out options that look like their own. So whatever is not plain travels inside one word, a
// command for the shell on the PE's host, which then becomes the program.
#pragma once

#include "words.hpp"

namespace weft::oshrun {

// Whether every launcher passes on an argument, or a "NAME=value", as it is.
bool is_plain(std::string_view word);

// Words that run the command with these "NAME=value" set.
Words payload(const Words &assignments, const Words &command);

} // namespace weft::oshrun
