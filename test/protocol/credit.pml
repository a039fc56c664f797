/* Two PEs that each flood the other, pass a barrier, and only then receive. It follows Credit and
 * Messenger in src/am, with a cost of one for each message.
 *
 * Both finish, with no timer, whenever the limit has room for the flood; and a PE that has not yet
 * waited holds no more than the promise and one step. */

#define PROMISED 2
#define STEP 1
#define LIMIT 6
#define FLOOD 6

#define BARRIER 100 /* On a stream, a grant is its own count, and a message is zero. */
chan stream[2] = [FLOOD + 8] of { byte };

byte sent[2], allowed[2] = PROMISED + STEP;
byte arrived[2], received[2], granted[2] = PROMISED + STEP;
bool has_barrier[2], has_waited[2];

inline grant(count) { granted[me] = count; stream[1 - me] ! count }

inline wait_until(condition) {
  do
  :: condition -> break
  :: atomic { !(condition) && arrived[me] >= granted[me] && arrived[me] - received[me] < LIMIT ->
       has_waited[me] = true; grant(arrived[me] + STEP)
     }
  od
}

active[2] proctype program() {
  byte me = _pid;
  do
  :: sent[me] < FLOOD -> wait_until(sent[me] < allowed[me]); sent[me]++; stream[1 - me] ! 0
  :: else -> break
  od;
  stream[1 - me] ! BARRIER; /* Its credit is apart, and cannot have run out. */
  wait_until(has_barrier[me]);
  do
  :: received[me] < FLOOD ->
     wait_until(arrived[me] > received[me]);
     atomic {
       received[me]++;
       if
       :: received[me] + PROMISED >= granted[me] -> grant(received[me] + PROMISED + STEP)
       :: else
       fi
     }
  :: else -> break
  od
}

/* Whoever polls takes in all that has come. */
active[2] proctype poller() {
  byte me = _pid - 2, packet;
end:
  do
  :: atomic { stream[me] ? packet ->
       if
       :: packet == 0 -> arrived[me]++
       :: packet == BARRIER -> has_barrier[me] = true
       :: else -> allowed[me] = packet
       fi;
       packet = 0;
       assert(has_waited[me] || arrived[me] - received[me] <= PROMISED + STEP)
     }
  od
}
