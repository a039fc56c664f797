// A program that a PE starts inherits the launcher's variables, and so would take itself for that
// PE. So each PE holds an abstract socket that is named after those variables, and a process that
// finds the name taken is a job of its own. A variable as the mark would not do: setenv is unsafe
// among threads, and interpreters give their children an older copy of the environment.
#pragma once

namespace weft::job {

// Returns false if a live process is already the PE that the launcher's variables describe.
bool claim_identity();

} // namespace weft::job
