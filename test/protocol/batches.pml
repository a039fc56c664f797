/* One channel's batches to one PE, and their answers, over a network that keeps no order.
 * It follows Outbox, Stream and Inbox in src/fabric. Each atomic block is one hold of their lock.
 *
 * Batches are applied once and in order; a wait returns only when its batch has been applied and
 * its results are in place; and everything is sent and finished with no further call. */

#define WINDOW 2 /* batch_window */
#define RECORDS 5

/* The sender's stream. */
byte sent, applied, finished;
bool is_filling, is_awaited;
bool reads[RECORDS];   /* Whether a batch has a get. */
bool expects[RECORDS]; /* Its results have yet to be delivered. */

/* The target's inbox. */
byte receipt;
bool is_owed;
bool is_early[RECORDS];

/* Messages on their way. Any may arrive next. */
bool batch[RECORDS], answer[RECORDS + 1], bare_receipt[RECORDS + 1];

/* What has really happened. */
bool has_effect[RECORDS], has_results[RECORDS];

inline send_if_due() {
  if
  :: is_filling && sent - finished < (is_awaited -> WINDOW : 1) ->
     batch[sent] = true;
     expects[sent] = reads[sent];
     sent++;
     is_filling = false;
     is_awaited = false
  :: else
  fi
}

inline hurry() {
  is_awaited = is_filling;
  send_if_due()
}

inline take_answer(count, has_data) {
  if
  :: count > finished && count <= sent ->
     if
     :: has_data && expects[count - 1] -> expects[count - 1] = false; has_results[count - 1] = true
     :: else
     fi;
     applied = (count > applied -> count : applied);
     do
     :: finished != applied && !expects[finished] -> finished++
     :: else -> break
     od
  :: else
  fi;
  send_if_due()
}

inline apply(number) {
  assert(!has_effect[number] && (number == 0 || has_effect[number - 1]));
  has_effect[number] = true;
  receipt++;
  if
  :: reads[number] -> answer[receipt] = true; is_owed = false
  :: else -> is_owed = true
  fi
}

inline on_batch(number) {
  assert(number - receipt < WINDOW); /* The inbox would drop it. */
  is_early[number] = true;
  do
  :: receipt < RECORDS && is_early[receipt] -> next = receipt; is_early[next] = false; apply(next)
  :: else -> break
  od
}

/* Two threads share the channel. */
byte appended;
active[2] proctype caller() {
  byte ticket, i;
  do
  :: atomic { appended < RECORDS -> /* A record, which may be the first after a fence. */
       appended++;
       is_filling = true;
       if :: reads[sent] = true :: skip fi;
       if :: hurry() :: send_if_due() fi
     }
  :: atomic { ticket = sent + is_filling; hurry() }; /* A quiet. */
     atomic { finished >= ticket ->
       for (i : 1 .. ticket) { assert(has_effect[i - 1] && has_results[i - 1] == reads[i - 1]) }
       ticket = 0; i = 0
     }
  :: break
  od
}

/* One of these carries the messages of each number. */
active[RECORDS] proctype network() {
  byte own = _pid - 2, next;
end:
  do
  :: atomic { batch[own] -> batch[own] = false; on_batch(own); next = 0 }
  :: atomic { answer[own + 1] -> answer[own + 1] = false; take_answer(own + 1, true) }
  :: atomic { bare_receipt[own + 1] -> bare_receipt[own + 1] = false; take_answer(own + 1, false) }
  od
}

/* The target's next poll, or its own next batch. wake_up.pml shows that one comes. */
active proctype target() {
end:
  do
  :: atomic { is_owed -> is_owed = false; bare_receipt[receipt] = true }
  od
}

active proctype when_nothing_can_move() { timeout -> assert(!is_filling && finished == sent) }
