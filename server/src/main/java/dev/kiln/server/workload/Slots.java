package dev.kiln.server.workload;

import dev.kiln.metadata.Names;
import dev.kiln.server.access.Refusal;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;

/**
 * Decides which queries run, and which wait. A group, which is a class or a user of the default one, runs no more than its slots.
 * One that runs nothing need not wait for the others, up to twice the server's slots.
 */
public final class Slots {
    /** So many groups can each have as many waiting as one may. */
    private static final int FULL_QUEUES = 4;

    private final int slots;
    private final int mostWaiting;

    /** In the order of their arrival. */
    private final List<Ticket> waiting = new ArrayList<>();

    private final List<Ticket> running = new ArrayList<>();

    public Slots(int slots, int mostWaiting) {
        this.slots = slots;
        this.mostWaiting = mostWaiting;
    }

    /**
     * Joins the queue, or throws a {@link Refusal} if that is full.
     *
     * @param isLight whether it may use the user's one extra slot, by which they can see and cancel what fills the others
     */
    public synchronized Ticket request(WorkloadClass workload, String user, boolean isLight) {
        Ticket ticket = new Ticket(workload, Names.key(user), isLight);
        waiting.add(ticket);
        admit();
        if (waiting.contains(ticket)
                && (count(waiting, other -> other.user.equals(ticket.user)) > mostWaiting
                        || waiting.size() > FULL_QUEUES * mostWaiting)) {
            ticket.close();
            throw ticket.refusal("too many more are waiting");
        }
        return ticket;
    }

    /** The group that runs the fewest goes first, and within it the user who does. */
    private void admit() {
        Comparator<Ticket> neediest = Comparator.<Ticket>comparingLong(this::runningInGroupOf)
                .thenComparingLong(ticket -> count(running, other -> other.user.equals(ticket.user)));
        while (true) {
            Optional<Ticket> next = waiting.stream()
                    .filter(ticket -> hasExtraSlot(ticket) || hasSlot(ticket))
                    .min(neediest);
            if (next.isEmpty()) {
                return;
            }
            Ticket ticket = next.get();
            ticket.isExtra = hasExtraSlot(ticket);
            waiting.remove(ticket);
            running.add(ticket);
            ticket.admitted.countDown();
        }
    }

    private boolean hasExtraSlot(Ticket ticket) {
        return ticket.isLight && count(running, other -> other.isExtra && other.user.equals(ticket.user)) == 0;
    }

    private boolean hasSlot(Ticket ticket) {
        long inGroup = runningInGroupOf(ticket);
        return inGroup < ticket.workload.slots()
                && count(running, other -> !other.isExtra) < (inGroup == 0 ? 2L * slots : slots);
    }

    private long runningInGroupOf(Ticket ticket) {
        return count(running, other -> !other.isExtra && other.group.equals(ticket.group));
    }

    private static long count(List<Ticket> tickets, Predicate<Ticket> which) {
        return tickets.stream().filter(which).count();
    }

    /** A place in the queue, and then a slot. Any thread may close it. */
    public final class Ticket implements AutoCloseable {
        private final WorkloadClass workload;
        private final String user;
        private final String group;
        private final boolean isLight;
        private final CountDownLatch admitted = new CountDownLatch(1);
        private boolean isExtra;

        private Ticket(WorkloadClass workload, String user, boolean isLight) {
            this.workload = workload;
            this.user = user;
            this.group = workload.groupOf(user);
            this.isLight = isLight;
        }

        /** Zero patience has no end. Throws a {@link Refusal} once it has run out. */
        public void await(Duration patience) throws InterruptedException {
            if (patience.isZero()) {
                admitted.await();
            } else if (!admitted.await(patience.toMillis(), TimeUnit.MILLISECONDS)) {
                throw refusal("this one's turn did not come in " + patience.toSeconds() + " seconds");
            }
        }

        @Override
        public void close() {
            synchronized (Slots.this) {
                waiting.remove(this);
                running.remove(this);
                admit();
            }
        }

        private Refusal refusal(String cause) {
            return Refusal.Reason.TOO_MANY_REQUESTS.because("The server runs " + Math.min(slots, workload.slots())
                    + " queries at a time for the " + group + ", and " + cause + ". Send it again later.");
        }
    }
}
