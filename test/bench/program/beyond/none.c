/* For a build that keeps to OpenSHMEM 1.4. */
#include "../bench.h"

double signal_round_trip(Trial trial) { return unavailable(trial); }
double notice_round_trip(Trial trial) { return unavailable(trial); }
double message_round_trip(Trial trial) { return unavailable(trial); }
