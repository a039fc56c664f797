/* Fences between one flow's records and RMA operations, which the network keeps in no order with
 * each other. It follows Flow and Outbox in src/rma.
 *
 * Nothing takes effect before all that a fence has put ahead of it, though no caller waits; and the
 * two queues never wait for each other in a circle. */

#define OPERATIONS 5

byte issued, fences, fences_seen;
byte fenced_batches, fenced_rma;

byte batches_begun, batches_started, batches_applied, batches_finished;
bool is_filling;
byte batch_follows_rma[OPERATIONS];

byte rma_begun, rma_started, rma_finished;
byte rma_follows_batches[OPERATIONS], rma_follows_rma[OPERATIONS];
bool is_complete[OPERATIONS];

/* Of each operation: the fences before it, and its batch's or its own number. */
byte epoch[OPERATIONS], number[OPERATIONS];
bool is_rma[OPERATIONS], has_effect[OPERATIONS];
hidden byte i, j;

inline advance() {
  do
  :: rma_started < rma_begun && batches_finished >= rma_follows_batches[rma_started] &&
     rma_finished >= rma_follows_rma[rma_started] -> rma_started++
  :: else -> break
  od;
  if /* The filling batch is first in its queue, with nothing in flight. */
  :: is_filling && batches_finished == batches_begun - 1 -> is_filling = false
  :: else
  fi;
  do
  :: batches_started < batches_begun - is_filling &&
     rma_finished >= batch_follows_rma[batches_started] -> batches_started++
  :: else -> break
  od
}

inline note_fences() {
  if
  :: fences_seen != fences ->
     fences_seen = fences; fenced_batches = batches_begun; fenced_rma = rma_begun
  :: else
  fi;
  epoch[issued] = fences
}

inline take_effect(of_rma, which) {
  for (i : 0 .. issued - 1) {
    if
    :: is_rma[i] == of_rma && number[i] == which ->
       for (j : 0 .. i) { assert(has_effect[j] || epoch[j] == epoch[i]) }
       has_effect[i] = true
    :: else
    fi
  }
}

active proctype caller() {
  do
  :: atomic { issued < OPERATIONS && fences == fences_seen -> fences++ }
  :: atomic { issued < OPERATIONS -> /* A record. */
       note_fences();
       if :: !is_filling -> is_filling = true; batches_begun++ :: else fi;
       number[issued] = batches_begun - 1;
       batch_follows_rma[batches_begun - 1] = fenced_rma;
       issued++; advance()
     }
  :: atomic { issued < OPERATIONS -> /* An RMA operation. */
       note_fences();
       if :: fenced_batches == batches_begun -> is_filling = false :: else fi;
       is_rma[issued] = true; number[issued] = rma_begun;
       rma_follows_batches[rma_begun] = fenced_batches;
       rma_follows_rma[rma_begun] = fenced_rma;
       rma_begun++; issued++; advance()
     }
  :: break
  od
}

/* stream.pml shows that batches take effect, and finish, in order. */
active proctype stream() {
end:
  do
  :: atomic { batches_applied < batches_started -> take_effect(false, batches_applied);
       batches_applied++
     }
  :: atomic { batches_finished < batches_applied -> batches_finished++; advance() }
  od
}

active[OPERATIONS] proctype rma() {
  byte own = _pid - 2;
end:
  atomic { own < rma_started -> take_effect(true, own) };
  atomic {
    is_complete[own] = true;
    do :: rma_finished < rma_begun && is_complete[rma_finished] -> rma_finished++ :: else -> break od;
    advance()
  }
}

active proctype when_nothing_can_move() {
  timeout -> assert(batches_finished == batches_begun && rma_finished == rma_begun)
}
