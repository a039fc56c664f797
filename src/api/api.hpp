// What the generated entry points forward to. Each function takes the routine's name, for its
// errors, then a context if the routine has a form with one, then the routine's own arguments.
#pragma once

#include "api/atomics.hpp"
#include "api/collectives.hpp"
#include "api/extensions/atomics.hpp"
#include "api/extensions/calls.hpp"
#include "api/extensions/files.hpp"
#include "api/extensions/indexed.hpp"
#include "api/extensions/memory.hpp"
#include "api/extensions/messages.hpp"
#include "api/extensions/notices.hpp"
#include "api/extensions/requests.hpp"
#include "api/extensions/triggers.hpp"
#include "api/extensions/uneven.hpp"
#include "api/fortran.hpp"
#include "api/memory.hpp"
#include "api/setup.hpp"
#include "api/synchronisation.hpp"
#include "api/teams.hpp"
#include "api/transfers.hpp"
#include "api/vendors.hpp"
#include "api/waits.hpp"
