/* The progress thread of src/progress, and a thread of the program that may stop polling at any time.
 * Each statement is one access to shared state, as the code's atomics are sequentially consistent.
 *
 * The progress thread never sleeps its long sleep while a transport has work or a message. The real
 * sleep ends after 100 ms; here it does not, so a lost wake-up shows as work that is never done. */

bool is_dormant, has_event; /* state_ and wake_up_ */
bool is_attended;           /* The program has polled within absent_after. */

byte arrived;  /* Messages in the completion queue, which make its descriptor ready. */
bool has_work; /* An owed acknowledgement, a held batch or a request. Nothing announces it. */

inline note_work() {
  if
  :: is_dormant ->
     atomic { was_dormant = is_dormant; is_dormant = false };
     if :: was_dormant -> has_event = true :: else fi
  :: else
  fi
}

/* Network::serve(). A backlog may take several tries, but not for ever. */
byte refusals;
inline serve() {
  if :: has_work = false :: atomic { has_work && refusals < 2 -> refusals++ } fi;
  atomic { found = arrived > 0; arrived = arrived - found };
  if :: found -> has_work = true; note_work() :: else fi
}

active proctype progress_thread() {
  bool found, was_dormant, is_long, watches;
  do
  :: is_long = false; watches = false; found = false;
     if
     :: is_attended
     :: else ->
        serve();
        if
        :: !found && arrived == 0 -> watches = true; is_long = true /* fi_trywait() agrees. */
        :: skip /* It disagrees, or the program holds the endpoint's lock. */
        fi
     fi;
     if
     :: is_long ->
        is_dormant = true;
        if :: has_work -> is_dormant = false; is_long = false :: else fi
     :: else
     fi;
end: if
     :: has_event -> has_event = false
     :: watches && arrived > 0
     :: !is_long /* A tick passes. */
     fi;
     is_dormant = false
  od
}

active[2] proctype program() {
  bool found, was_dormant;
  byte calls;
  do
  :: calls < 2 -> calls++;
     if
     :: is_attended = true; serve()                      /* It polls. */
     :: is_attended = true; has_work = true; note_work() /* It starts an operation. */
     :: is_attended = false; has_event = true            /* Its wait goes to sleep. */
     fi;
     is_attended = false /* Time passes. */
  :: break
  od
}

active proctype other_pe() { arrived++; arrived++ }

active proctype when_nothing_can_move() { timeout -> assert(!has_work && arrived == 0) }
