/* For a build that keeps to OpenSHMEM 1.4. */
#include "../bench.h"

double signal_round_trip(Trial trial) { return unavailable(trial); }
double notice_round_trip(Trial trial) { return unavailable(trial); }
double message_round_trip(Trial trial) { return unavailable(trial); }
double alltoall_uneven(Trial trial) { return unavailable(trial); }
double exchange(Trial trial) { return unavailable(trial); }

/* The nearest that can be done without an extension. */
double call_random(Trial trial) { return add_random(trial); }
double gather_random(Trial trial) { return get_random(trial); }
double write_file(Trial trial) { return pwrite_file(trial); }
