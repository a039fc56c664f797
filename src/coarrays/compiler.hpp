// Which gfortran has built the program. Version 16 changed a few arguments in ways that their
// values do not show.
#pragma once

namespace weft::coarrays {

// The major version. It is 0 if the executable has been stripped of its compilers' names.
int gfortran_version();

} // namespace weft::coarrays
