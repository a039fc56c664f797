/* One stream's two routes. It follows Stream and datagrams.hpp in src/fabric. The reliable route
 * keeps no order. The other may also lose or repeat anything, and a timer may run out at any moment.
 *
 * Batches are applied once and in order, and each is finished, its results in place, with no further
 * call. */

#define BATCHES 3
#define WINDOW 2 /* datagram_window */

/* The sender. */
byte sent, acknowledged, finished;
bool reads[BATCHES], awaits_reply[BATCHES], has_timer[BATCHES];

/* The receiver. `early` and `debt` say how a batch came, and how an answer may go. */
#define DATAGRAM 1
#define RELIABLE 2
byte applied, debt, early[BATCHES];
bool is_kept[BATCHES], has_effect[BATCHES];

/* Packets on their way, as a set of the two routes for each number. */
byte batch[BATCHES], reply[BATCHES], acknowledgement[BATCHES];

inline take_acknowledgement(count) {
  acknowledged = (count > acknowledged -> count : acknowledged);
  do
  :: finished < acknowledged && !awaits_reply[finished] -> has_timer[finished] = false; finished++
  :: else -> break
  od
}

/* A reply acknowledges all that has been applied. */
inline send_reply(number, route) {
  reply[number] = reply[number] | route;
  acknowledgement[applied - 1] = acknowledgement[applied - 1] | route;
  debt = (route == DATAGRAM && debt == RELIABLE -> debt : 0)
}

inline apply(number, route) {
  assert(!has_effect[number] && (number == 0 || has_effect[number - 1]));
  has_effect[number] = true;
  applied++;
  if
  :: reads[number] ->
     send_reply(number, route);
     is_kept[number] = route == DATAGRAM;
     if :: route == DATAGRAM && number >= WINDOW -> is_kept[number - WINDOW] = false :: else fi
  :: else -> debt = (route > debt -> route : debt)
  fi
}

inline receive(number, route) {
  if
  :: number < applied ->
     if
     :: route == RELIABLE && is_kept[number] -> send_reply(number, RELIABLE)
     :: route == RELIABLE && !is_kept[number] -> debt = RELIABLE
     :: else
     fi
  :: else ->
     early[number] = (route > early[number] -> route : early[number]);
     do
     :: applied < BATCHES && early[applied] -> next = applied; apply(next, early[next]); early[next] = 0
     :: else -> break
     od
  fi
}

active proctype sender() {
end:
  do
  :: atomic { sent < BATCHES ->
       if :: reads[sent] = true; awaits_reply[sent] = true :: skip fi;
       if
       :: sent - finished < WINDOW -> batch[sent] = DATAGRAM; has_timer[sent] = true
       :: batch[sent] = RELIABLE
       fi;
       sent++
     }
  od
}

/* Takes one packet of a set. A datagram may be lost, or stay to come again. A second copy of an
 * answer would change nothing. */
inline take(packets, repeats) {
  if
  :: packets & RELIABLE -> packets = packets & ~RELIABLE; route = RELIABLE
  :: packets & DATAGRAM -> packets = (repeats -> packets : packets & ~DATAGRAM); route = DATAGRAM
  :: packets & DATAGRAM -> packets = packets & ~DATAGRAM; route = 0
  fi
}

/* One of these carries the packets of each number, and runs its timer. */
active[BATCHES] proctype network() {
  byte own = _pid - 1, next, route;
end:
  do
  :: atomic { has_timer[own] -> has_timer[own] = false; batch[own] = batch[own] | RELIABLE }
  :: atomic { take(batch[own], true);
       if :: route -> receive(own, route) :: else fi;
       next = 0; route = 0
     }
  :: atomic { take(reply[own], false);
       if :: route -> awaits_reply[own] = false; take_acknowledgement(own + 1) :: else fi;
       route = 0
     }
  :: atomic { take(acknowledgement[own], false);
       if :: route -> take_acknowledgement(own + 1) :: else fi;
       route = 0
     }
  od
}

active proctype receiver() {
end:
  do
  :: atomic { debt -> acknowledgement[applied - 1] = acknowledgement[applied - 1] | debt; debt = 0 }
  od
}

active proctype when_nothing_can_move() { timeout -> assert(finished == BATCHES) }
