package dev.kiln.table.store;

import dev.kiln.error.ErrorCode;
import dev.kiln.error.ErrorKind;
import dev.kiln.error.KilnException;
import dev.kiln.metadata.TableName;
import dev.kiln.metadata.store.Claim;
import dev.kiln.metadata.store.Metastore;
import dev.kiln.metadata.store.TableHead;
import dev.kiln.metadata.store.Writer;
import dev.kiln.table.files.Location;
import dev.kiln.table.log.CommitSummary;
import dev.kiln.table.log.LogFiles;
import dev.kiln.table.log.Masks;
import dev.kiln.table.log.Part;
import dev.kiln.table.log.RetainedLog;
import dev.kiln.table.log.RowChanges;
import dev.kiln.table.log.Snapshot;
import java.lang.ref.SoftReference;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A table's directory and log. The metastore says which version is the newest, so no snapshot is ever stale. */
public final class StoredTable {

    private final String id;
    private final Location root;
    private final Warehouse warehouse;
    private final Metastore metastore;
    private final LogFiles log;
    private final RollbackGuard guard;
    private final LogPublisher publisher;
    private final AtomicReference<@Nullable Snapshot> newestRead = new AtomicReference<>();

    /** The one before, which a view that is refreshed on each commit asks for. */
    private final AtomicReference<@Nullable Snapshot> earlierRead = new AtomicReference<>();

    /** The last that time travel read from the log. */
    private volatile SoftReference<@Nullable Snapshot> travelledTo = new SoftReference<>(null);

    StoredTable(String id, Location root, Warehouse warehouse) {
        this.id = id;
        this.root = root;
        this.warehouse = warehouse;
        this.metastore = warehouse.metastore();
        this.log = new LogFiles(root);
        this.guard = new RollbackGuard(this, log);
        this.publisher = new LogPublisher(this, log, guard);
    }

    public String id() {
        return id;
    }

    public Location root() {
        return root;
    }

    public Masks masks() {
        return new Masks(root);
    }

    public Warehouse warehouse() {
        return warehouse;
    }

    public Metastore metastore() {
        return metastore;
    }

    public Snapshot newest() {
        // Taken before the head, so that it cannot be ahead of it.
        Snapshot known = newestRead.get();
        return reading((head, unpublished) -> {
            if (known != null && known.version() == head.version()) {
                return known;
            }
            if (known != null && known.version() > head.version()) {
                forget();
                return log.read(head.version(), null, unpublished);
            }
            Snapshot read = log.read(head.version(), known, unpublished);
            return unpublished.isEmpty() ? remember(read) : read;
        });
    }

    /** The table at a version. Throws {@code NOT_FOUND}, naming the readable versions, if it is not among them. */
    public Snapshot at(long version) {
        return chosen(readable -> readable.require(version));
    }

    /** As {@link #at(long)}, for a version as a user has spelt it. */
    public Snapshot at(String version) {
        return chosen(readable -> readable.parse(version));
    }

    /** The version that was the newest at a time, which must not be in the future. */
    public Snapshot asOf(Instant time) {
        return chosen(readable -> readable.currentAt(time));
    }

    /** Throws as {@link #at(long)} would. */
    public void requireReadable(long version) {
        reading((head, unpublished) -> readable(head, unpublished).require(version));
    }

    /** The commits that can still be read, oldest first. */
    public List<CommitSummary> history() {
        return reading((head, unpublished) -> CommitTimes.mend(
                this,
                LongStream.rangeClosed(head.oldestReadableVersion(), head.version())
                        .mapToObj(version -> log.summary(version, unpublished))
                        .toList()));
    }

    /** What each commit after a snapshot, up to a version, did to the rows. Empty if vacuum has trimmed some of them. */
    public Optional<List<RowChanges>> changesAfter(Snapshot start, long version) {
        return reading((head, unpublished) -> start.version() + 1 < head.oldestReadableVersion()
                ? Optional.empty()
                : Optional.of(RowChanges.after(start, log.commitsAfter(start, version, unpublished))));
    }

    /** Reads every readable version from the log's files, trusting no cache and changing nothing. */
    public RetainedLog readAfresh() {
        return despiteTrimming(head -> {
            Map<Long, byte[]> unpublished =
                    Claim.bytesByVersion(metastore.commits().unpublished(id));
            guard.checkLastCommit();
            RetainedLog retained = log.readRange(head.oldestReadableVersion(), head.version(), unpublished);
            guard.checkCommitIds(retained.commits());
            return retained;
        });
    }

    /** Writes to the log, if it can, the commits that only the metastore has. */
    public void publishPending() {
        publisher.publishUpTo(head());
    }

    /** Refuses a table whose files know of a later name than the metastore does. */
    public void requireNameCurrent() {
        guard.checkName();
    }

    /** Refuses a table, which may have been dropped, whose files have any name or version that the metastore lacks. */
    public void requireNothingToRecover() {
        guard.checkName();
        guard.checkLastCommit();
    }

    /** Registers a writer. The description is shown to those whom it holds up. */
    public Transaction begin(TableName name, String description, WriterRole role) {
        return begin(name, description, role, false);
    }

    /** As {@link #begin}, for a table that the transaction is to create. */
    public Transaction beginCreating(TableName name, String description, WriterRole role) {
        return begin(name, description, role, true);
    }

    private Transaction begin(TableName name, String description, WriterRole role, boolean creating) {
        Writer writer = metastore.writers().register(id, description);
        try {
            // After registering, since a move expires the writers that it finds.
            warehouse.ownership().requireStillOwner();
        } catch (KilnException e) {
            writer.close();
            throw e;
        }
        List<CommitCheck> checks = Stream.concat(role.guards().stream(), warehouse.hooks().checks().stream())
                .toList();
        return new Transaction(this, name, writer, new Transaction.Rules(checks, !role.addsOldParts(), creating));
    }

    /** Whether parts that are about to be committed are in storage. Those of a link are out of vacuum's reach. */
    boolean stillHas(List<Part> parts, Snapshot next) {
        return next.definition().isLink() || parts.stream().allMatch(part -> TableFiles.hasPart(root, part));
    }

    /** Follows a won claim. Fails as {@link LogPublisher#publishWon} does. */
    void committed(Claim claim, Snapshot snapshot) {
        Snapshot known = newestRead.get();
        boolean followsLog = claim.version() == 0 || (known != null && known.version() >= claim.version() - 1);
        if (publisher.publishWon(claim, followsLog)) {
            remember(snapshot);
            log.checkpointIfDue(snapshot);
        }
    }

    private Snapshot chosen(ToLongFunction<ReadableVersions> choice) {
        List<Snapshot> known = Stream.of(newestRead.get(), earlierRead.get(), travelledTo.get())
                .filter(Objects::nonNull)
                .toList();
        return reading((head, unpublished) -> {
            long version = choice.applyAsLong(readable(head, unpublished));
            Snapshot start = known.stream()
                    .filter(read -> read.version() <= version)
                    .max(Comparator.comparingLong(Snapshot::version))
                    .orElse(null);
            if (start != null && start.version() == version) {
                return start;
            }
            Snapshot read = log.read(version, start, unpublished);
            if (unpublished.isEmpty()) {
                travelledTo = new SoftReference<>(read);
            }
            return read;
        });
    }

    private ReadableVersions readable(TableHead head, Map<Long, byte[]> unpublished) {
        return new ReadableVersions(
                this,
                this::name,
                head,
                version -> log.summary(version, unpublished).committedAt());
    }

    private <T> T reading(BiFunction<TableHead, Map<Long, byte[]>, T> read) {
        return despiteTrimming(head -> read.apply(head, publisher.publishUpTo(head)));
    }

    /**
     * A vacuum may delete log files under a reader, who then starts again. It raises the oldest readable version first,
     * so two failures with the same oldest version are not its doing.
     */
    private <T> T despiteTrimming(Function<TableHead, T> read) {
        long failedAt = 0;
        TableHead head = head();
        while (true) {
            try {
                return read.apply(head);
            } catch (KilnException e) {
                if (e.kind() != ErrorKind.DAMAGED) {
                    throw e;
                }
                long tried = head.oldestReadableVersion();
                head = head();
                if (head.oldestReadableVersion() == failedAt) {
                    throw e;
                }
                failedAt = tried;
            }
        }
    }

    private TableHead head() {
        TableHead head = metastore.commits().head(id);
        if (head.dropped()) {
            throw ErrorCode.TABLE_NOT_FOUND.error("Table " + name()
                    + " has been dropped. If a new one has its name, run the query again from its text.");
        }
        guard.check(head);
        return head;
    }

    String name() {
        return metastore
                .tables()
                .findById(id)
                .map(table -> table.descriptor().tableName().toString())
                .orElse(id);
    }

    /** The files and the metastore have both gone back, so the versions that were read may come to mean other rows. */
    private void forget() {
        newestRead.set(null);
        earlierRead.set(null);
        travelledTo.clear();
    }

    /** Only a version that the log has may be remembered: the metastore could still lose any other. */
    private Snapshot remember(Snapshot snapshot) {
        Snapshot earlier = newestRead.getAndUpdate(
                known -> known == null || known.version() < snapshot.version() ? snapshot : known);
        if (earlier != null && earlier.version() < snapshot.version()) {
            earlierRead.set(earlier);
        }
        return snapshot;
    }
}
