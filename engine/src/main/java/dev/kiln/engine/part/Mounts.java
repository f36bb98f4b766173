package dev.kiln.engine.part;

import dev.kiln.engine.Cancellation;
import dev.kiln.engine.Engine;
import dev.kiln.engine.sql.TableShape;
import dev.kiln.error.ErrorCode;
import dev.kiln.error.ErrorKind;
import dev.kiln.error.KilnException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/**
 * The mounts of an engine, kept for later queries and dropped when least recently used.
 *
 * <p>A mount serves any subset of its parts. Mounting costs time for each part, so when a table has gained a few, its
 * large mount is kept and the new parts are mounted beside it.
 */
public final class Mounts {
    private static final int WORTH_REUSING = 32;
    private static final int MAX_PIECES = 6;
    private static final long POLL_MILLIS = 25;
    /** The masks that nobody is reading may fill one in so many bytes of the engine's memory. */
    private static final int MASK_SHARE = 16;

    private final Engine engine;
    private final int maxMounts;
    private final int maxParts;

    /** How many readers each mount has, least recently used first. */
    private final Map<Mount, Integer> readers = new LinkedHashMap<>();

    private final Set<Mount> retired = new HashSet<>();
    private final Set<LatestVersions> beingDecided = new HashSet<>();

    /** The limits count only against mounts that nobody is reading. */
    public Mounts(Engine engine, int maxMounts, int maxParts) {
        this.engine = engine;
        this.maxMounts = maxMounts;
        this.maxParts = maxParts;
    }

    public MountedParts mount(TableShape shape, List<PartFiles> parts, Cancellation cancellation) {
        Set<PartFiles> missing = new LinkedHashSet<>(parts);
        Map<Mount, List<PartFiles>> pieces = reuse(shape, missing);
        if (pieces.isEmpty() || !missing.isEmpty()) {
            try {
                for (List<PartFiles> alike : IndexedTypes.group(shape, missing).values()) {
                    Mount fresh = attach(shape, alike, cancellation);
                    pieces.put(fresh, alike);
                    use(fresh);
                }
            } catch (RuntimeException e) {
                release(pieces.keySet());
                throw e;
            }
        }
        return new MountedParts(
                this,
                pieces.entrySet().stream()
                        .map(piece -> new MountedParts.Piece(piece.getKey(), piece.getValue(), List.of()))
                        .toList());
    }

    /** The rows of some of the candidates that are the latest. Tasks that ask for the same choice at once decide it once. */
    public MountedParts mountWinners(
            TableShape shape, List<PartFiles> parts, LatestVersions versions, int threads, Cancellation cancellation) {
        Mount deciding = awaitDeciding(shape, versions, cancellation)
                .orElseGet(() -> mountDeciding(shape, versions, threads, cancellation));
        return new MountedParts(this, List.of(new MountedParts.Piece(deciding, parts, deciding.winning(versions))));
    }

    public synchronized int size() {
        return readers.size();
    }

    /** Takes a mount that can decide the choice, or else leaves it to the caller to make one. */
    private synchronized Optional<Mount> awaitDeciding(
            TableShape shape, LatestVersions versions, Cancellation cancellation) {
        while (true) {
            Optional<Mount> deciding = readers.keySet().stream()
                    .filter(mount -> !retired.contains(mount)
                            && mount.canDecide(versions)
                            && mount.shape().equals(shape))
                    .findFirst();
            deciding.ifPresent(this::use);
            if (deciding.isPresent() || beingDecided.add(versions)) {
                return deciding;
            }
            try {
                wait(POLL_MILLIS);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
            if (cancellation.isRequested() || Thread.currentThread().isInterrupted()) {
                throw ErrorCode.CANCELLED.error("The query was cancelled.");
            }
        }
    }

    private Mount mountDeciding(TableShape shape, LatestVersions versions, int threads, Cancellation cancellation) {
        try {
            Mount deciding = attach(shape, versions.candidates(), cancellation);
            if (!versions.small()) {
                deciding.settle(versions, threads, cancellation);
            }
            use(deciding);
            return deciding;
        } finally {
            synchronized (this) {
                beingDecided.remove(versions);
                notifyAll();
            }
        }
    }

    /** The engine does not say which part it could not load, so the first is found by halving. */
    private Mount attach(TableShape shape, Collection<PartFiles> parts, Cancellation cancellation) {
        try {
            return Mount.attach(engine, shape, parts, cancellation);
        } catch (KilnException e) {
            List<PartFiles> suspects = List.copyOf(parts);
            if (e.kind() != ErrorKind.DAMAGED
                    || suspects.isEmpty()
                    || e.getMessage().startsWith("Part ")) {
                throw e;
            }
            if (suspects.size() == 1) {
                throw ErrorCode.DAMAGED_PART.error(
                        "Part " + suspects.get(0).storedAt() + " cannot be read. " + e.getMessage());
            }
            int half = suspects.size() / 2;
            attach(shape, suspects.subList(0, half), cancellation).drop();
            attach(shape, suspects.subList(half, suspects.size()), cancellation).drop();
            throw e;
        }
    }

    /** Takes the mounts that are worth reusing, and removes the parts that they hold from {@code missing}. */
    private synchronized Map<Mount, List<PartFiles>> reuse(TableShape shape, Set<PartFiles> missing) {
        List<Mount> candidates = readers.keySet().stream()
                .filter(mount -> !retired.contains(mount) && mount.shape().equals(shape))
                .toList();
        Set<PartFiles> rest = new LinkedHashSet<>(missing);
        Map<Mount, List<PartFiles>> pieces = new LinkedHashMap<>();
        while (!candidates.isEmpty() && (pieces.isEmpty() || !rest.isEmpty())) {
            Mount best = Collections.max(
                    candidates,
                    Comparator.<Mount>comparingInt(mount -> heldBy(mount, rest).size())
                            .thenComparingInt(mount -> -mount.parts().size()));
            List<PartFiles> held = heldBy(best, rest);
            if (held.size() < Math.min(rest.size(), WORTH_REUSING)) {
                break;
            }
            if (pieces.size() == MAX_PIECES) {
                return new LinkedHashMap<>();
            }
            pieces.put(best, held);
            held.forEach(rest::remove);
        }
        pieces.keySet().forEach(this::use);
        missing.retainAll(rest);
        return pieces;
    }

    private static List<PartFiles> heldBy(Mount mount, Set<PartFiles> wanted) {
        return wanted.size() < mount.parts().size()
                ? wanted.stream().filter(mount.parts()::contains).toList()
                : mount.parts().stream().filter(wanted::contains).toList();
    }

    private synchronized void use(Mount mount) {
        readers.put(mount, Objects.requireNonNullElse(readers.remove(mount), 0) + 1);
    }

    synchronized void retire(Mount mount) {
        if (readers.containsKey(mount)) {
            retired.add(mount);
        }
    }

    void release(Collection<Mount> mounts) {
        evictAfterReleasing(mounts).forEach(Mount::drop);
    }

    private synchronized List<Mount> evictAfterReleasing(Collection<Mount> released) {
        released.forEach(mount -> readers.merge(mount, -1, Integer::sum));
        int parts = readers.keySet().stream()
                .mapToInt(mount -> mount.parts().size())
                .sum();
        long spareMaskBytes = engine.settings().memoryBytes() / MASK_SHARE
                - readers.keySet().stream().mapToLong(Mount::maskBytes).sum();
        List<Mount> evicted = new ArrayList<>();
        for (Mount mount : List.copyOf(readers.keySet())) {
            boolean overLimit =
                    (readers.size() > maxMounts || parts > maxParts || (spareMaskBytes < 0 && mount.maskBytes() > 0))
                            && readers.size() > 1;
            if ((overLimit || retired.contains(mount)) && readers.remove(mount, 0)) {
                retired.remove(mount);
                parts -= mount.parts().size();
                spareMaskBytes += mount.maskBytes();
                evicted.add(mount);
            }
        }
        return evicted;
    }
}
