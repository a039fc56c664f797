/* One context's batches and another thread's messages on one stream, over a network that keeps no
 * order. It follows Stream and Outbox in src/fabric. Each atomic block is one hold of their locks.
 *
 * Batches are applied once and in order; a wait returns only when its batch has been applied and
 * its results are in place; and everything is sent and finished with no further call, although most
 * messages draw no acknowledgement. */

#define WINDOW 2 /* Stream::window. The real one asks twice in a window, and this one once. */
#define BATCHES 5

/* The flow. */
bool is_filling, filling_reads;
byte given, finished; /* Its batches: to the stream, and finished. */

/* The sender's stream. Batches are numbered as they are queued. */
byte queued, sent, acknowledged, retired;
bool is_owned[BATCHES], reads[BATCHES], awaits_reply[BATCHES];

/* The receiver's stream. */
byte applied;
bool is_owed;
bool is_early[BATCHES];

/* Packets on their way. Any may arrive next. */
bool batch[BATCHES], reply[BATCHES], acknowledgement[BATCHES + 1];

/* What has really happened. */
bool has_effect[BATCHES], has_results[BATCHES];

inline transmit() {
  do
  :: sent < queued && sent - acknowledged < WINDOW -> batch[sent] = true; sent++
  :: else -> break
  od
}

inline seal() {
  if
  :: is_filling ->
     is_owned[queued] = true; reads[queued] = filling_reads; awaits_reply[queued] = filling_reads;
     queued++; given++;
     is_filling = false; filling_reads = false
  :: else
  fi
}

inline advance() {
  if :: given == finished -> seal() :: else fi;
  transmit()
}

inline take_acknowledgement(count) {
  acknowledged = (count > acknowledged -> count : acknowledged);
  do
  :: retired < acknowledged && !awaits_reply[retired] ->
     finished = finished + is_owned[retired]; retired++
  :: else -> break
  od;
  advance()
}

inline apply(number) {
  assert(!has_effect[number] && (number == 0 || has_effect[number - 1]));
  has_effect[number] = true;
  applied++;
  if
  :: reads[number] -> reply[number] = true; is_owed = false
  :: else -> is_owed = is_owed || is_owned[number] || applied % WINDOW == 0
  fi
}

inline receive(number) {
  assert(number - applied < WINDOW); /* The stream would drop it. */
  is_early[number] = true;
  do
  :: applied < BATCHES && is_early[applied] -> next = applied; is_early[next] = false; apply(next)
  :: else -> break
  od
}

byte calls;
active[2] proctype caller() {
  byte ticket, i;
  do
  :: atomic { calls < BATCHES -> calls++; /* A record, which may need haste. */
       is_filling = true;
       if :: filling_reads = true :: skip fi;
       if :: seal() :: skip fi;
       advance()
     }
  :: atomic { calls < BATCHES -> calls++; queued++; transmit() } /* A message. */
  :: atomic { seal(); ticket = given; advance() }; /* A quiet. */
     atomic { finished >= ticket ->
       for (i : 0 .. BATCHES - 1) {
         if
         :: is_owned[i] && ticket > 0 -> assert(has_effect[i] && has_results[i] == reads[i]); ticket--
         :: else
         fi
       }
       i = 0
     }
  :: break
  od
}

/* One of these carries the packets of each number. */
active[BATCHES] proctype network() {
  byte own = _pid - 2, next;
end:
  do
  :: atomic { batch[own] -> batch[own] = false; receive(own); next = 0 }
  :: atomic { reply[own] -> reply[own] = false;
       awaits_reply[own] = false; has_results[own] = true; take_acknowledgement(own + 1)
     }
  :: atomic { acknowledgement[own + 1] -> acknowledgement[own + 1] = false;
       take_acknowledgement(own + 1)
     }
  od
}

/* The receiver's next poll, or its own next packet. wake_up.pml shows that one comes. */
active proctype receiver() {
end:
  do
  :: atomic { is_owed -> is_owed = false; acknowledgement[applied] = true }
  od
}

active proctype when_nothing_can_move() {
  timeout -> assert(!is_filling && finished == given && applied == queued)
}
