package dev.kiln.table.store;

import dev.kiln.error.ErrorCode;
import dev.kiln.error.ErrorKind;
import dev.kiln.error.KilnException;
import dev.kiln.metadata.TableDescriptor;
import dev.kiln.metadata.TableName;
import dev.kiln.metadata.store.Claim;
import dev.kiln.metadata.store.Precondition;
import dev.kiln.metadata.store.Writer;
import dev.kiln.retry.Retry;
import dev.kiln.table.definition.Compatibility;
import dev.kiln.table.definition.TableDefinition;
import dev.kiln.table.files.Location;
import dev.kiln.table.log.Commit;
import dev.kiln.table.log.CommitJson;
import dev.kiln.table.log.LogMetadata;
import dev.kiln.table.log.Part;
import dev.kiln.table.log.Snapshot;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One attempt to change a table.
 *
 * <ol>
 *   <li>It registers as a writer, and heartbeats. The parts written for it carry its id, and are synced to storage.
 *   <li>Its change is worked out from the newest snapshot, by a plan that refuses if what it read has changed.
 *   <li>It claims the next version in the metastore. That is the commit point. If another writer has the version,
 *       step 2 is repeated.
 *   <li>The claim is published to the log, by this writer or by whoever next finds it unpublished.
 * </ol>
 *
 * <p>A commit ends as done, refused or unknown. Once a claim has been attempted, closing deletes nothing.
 * Closing does not refresh views or run other follow-ups: {@link Writes} does.
 */
public final class Transaction implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Transaction.class);

    /** Each lost claim means that another writer won, so only a table under constant writes gets this far. */
    private static final int MAX_CLAIMS = 1000;

    private static final Duration TURN_POLL = Duration.ofMillis(20);

    private final StoredTable table;
    private final TableName name;
    private final Writer writer;
    private final Rules rules;
    private final List<Part> written = new ArrayList<>();
    private @Nullable Snapshot committed;
    private final List<Part> added = new ArrayList<>();
    private boolean claimAttempted;

    /**
     * @param datesParts whether added parts take the time of the commit
     * @param ownsDirectory whether the table is still to be created, so that all of its directory goes with a failure
     */
    record Rules(List<CommitCheck> checks, boolean datesParts, boolean ownsDirectory) {}

    Transaction(StoredTable table, TableName name, Writer writer, Rules rules) {
        this.table = table;
        this.name = name;
        this.writer = writer;
        this.rules = rules;
    }

    public StoredTable table() {
        return table;
    }

    public TableName tableName() {
        return name;
    }

    /** The table as if it had just these parts, which need not be committed, for the transaction's own queries. */
    public PinnedTable pin(TableDefinition definition, List<Part> parts) {
        return new PinnedTable(
                name, table, new Snapshot(0, 0, LogMetadata.of(table.id(), definition, 0), parts, Map.of()));
    }

    public Writer writer() {
        return writer;
    }

    /** The id of the job that it works for, or outside a job its own. */
    public String jobId() {
        return Objects.requireNonNullElse(writer.jobId(), writer.id());
    }

    /** Notes parts written for this transaction, to be deleted if it ends without a claim. */
    public void own(List<Part> parts) {
        written.addAll(parts);
    }

    /** Notes that an earlier writer has done this work, and may have died before its follow-ups. */
    public void repeatEarlierCommit() {
        committed = table.newest();
    }

    /** Notes that parts are to outlive this transaction, because a shadow is about to record them. */
    public void disown(List<Part> parts) {
        Set<String> paths = Part.paths(parts);
        written.removeIf(part -> paths.contains(part.path()));
    }

    /** Deletes parts of this transaction's own that no claim names. */
    public void discard(List<Part> parts) {
        parts.forEach(part -> delete(part.locatedIn(table.root())));
    }

    /** Names the table and commits its version 0. */
    public Snapshot create(TableDefinition definition, Change change) {
        LogMetadata metadata =
                LogMetadata.of(table.id(), definition, table.metastore().clock().millis());
        TableDescriptor blank =
                TableDescriptor.create(table.id(), name, table.root().qualified());
        return attempt(Snapshot.beforeCreation(metadata), change.withMetadata(metadata), (claim, describe) -> {
                    table.metastore().commits().create(describe.apply(blank), claim, writer);
                    return true;
                })
                .orElseThrow();
    }

    /**
     * Commits a change, and returns the snapshot that it made.
     *
     * @param plan gives the change for the newest snapshot, or nothing to commit nothing, in which case that snapshot
     *     is returned. It runs again whenever another writer commits first.
     */
    public Snapshot commit(Function<Snapshot, Optional<Change>> plan) {
        return commit(Precondition.NONE, plan);
    }

    public Snapshot commit(Precondition precondition, Function<Snapshot, Optional<Change>> plan) {
        awaitTurn();
        return Retry.times(MAX_CLAIMS)
                .untilPresent(() -> {
                    Snapshot base = table.newest();
                    Optional<Change> change = plan.apply(base);
                    return change.isEmpty()
                            ? Optional.of(base)
                            : attempt(
                                    base,
                                    change.get(),
                                    (claim, describe) ->
                                            table.metastore().commits().claim(claim, writer, precondition, describe));
                })
                .orElseThrow(() -> conflict("other writers committed first " + MAX_CLAIMS + " times"));
    }

    /** Empty until it has committed, or has found its commit made. */
    Optional<Committed> committed() {
        return Optional.ofNullable(committed).map(snapshot -> new Committed(table, snapshot, added));
    }

    /**
     * Refuses to go on if parts written for {@code expected} would not fit the table as it is now. They do fit after a
     * change of names, order, comments, properties or indexes, and after columns are added or dropped.
     */
    public void requireLayout(TableDefinition expected, Snapshot newest) {
        if (!Compatibility.accepts(newest.definition(), expected)) {
            throw conflict("its columns or layout changed meanwhile");
        }
    }

    /** Refuses to go on if rows have come or gone in the parts that the writer read, which {@code read} selects. */
    public void requireUnchanged(Snapshot seen, Snapshot newest, Predicate<Part> read) {
        Function<Snapshot, Set<String>> paths = snapshot ->
                Part.identities(snapshot.parts().stream().filter(read).toList());
        boolean unchanged = seen.version() == newest.version()
                || paths.apply(seen).equals(paths.apply(newest))
                || table.changesAfter(seen, newest.version())
                        .filter(commits -> commits.stream().noneMatch(commit -> commit.touches(read)))
                        .isPresent();
        if (!unchanged) {
            throw conflict("another write changed the same rows between versions " + seen.version() + " and "
                    + newest.version());
        }
    }

    /** Asks other writers not to merge the parts that the table has now, because this one may replace them. */
    public void announceRewrite() {
        table.metastore().writers().markRewriting(writer);
    }

    public KilnException conflict(String cause) {
        return ErrorCode.CONCURRENT_WRITE.error(
                "Cannot write to " + name + ": " + cause + ". Nothing was changed; run the statement again.");
    }

    @Override
    public void close() {
        if (!claimAttempted) {
            discard(written);
            written.clear();
            if (rules.ownsDirectory()) {
                delete(table.root());
            }
        }
        writer.close();
    }

    /** Lets a writer that has asked to go first do so, for no longer than it had asked when this began to wait. */
    private void awaitTurn() {
        Duration asked = table.metastore().shadows().waitFor(writer);
        if (!asked.isZero()) {
            Retry.within(asked)
                    .pausing(
                            TURN_POLL,
                            () -> "The write to " + name
                                    + " was cancelled while it waited for a rebuild. Nothing was changed.")
                    .until(() -> table.metastore().shadows().waitFor(writer).isZero());
        }
    }

    private Optional<Snapshot> attempt(
            Snapshot base, Change change, BiPredicate<Claim, UnaryOperator<TableDescriptor>> claimer) {
        long time = CommitTimes.stampAfter(base, table.metastore().clock());
        Commit commit = (rules.datesParts() ? change.writtenAt(time) : change).toCommitAfter(base, time);
        Snapshot next = base.after(List.of(commit));
        Proposal proposal = new Proposal(table, name, base, change, next);
        rules.checks().forEach(check -> check.check(proposal));
        if (writer.mayHaveLapsed() && !table.stillHas(commit.added(), next)) {
            throw conflict("its writer was taken for dead and no longer registered, so vacuum deleted its parts");
        }
        byte[] bytes = CommitJson.write(commit, next, table.root());
        Claim claim = new Claim(table.id(), next.version(), commit.summary().commitId(), bytes);
        claimAttempted = true;
        try {
            if (!claimer.test(claim, Descriptors.after(change, next))) {
                return Optional.empty();
            }
        } catch (KilnException e) {
            if (e.kind() != ErrorKind.FAILED) {
                throw e;
            }
            requireLanded(claim, e);
        }
        table.committed(claim, next);
        committed = next;
        added.addAll(commit.newParts());
        return Optional.of(next);
    }

    /** The writer is deregistered before looking, so a claim still on its way cannot land afterwards. */
    private void requireLanded(Claim claim, KilnException failure) {
        // An interrupt may be what failed the claim, and must not also hide its outcome.
        boolean interrupted = Thread.interrupted();
        boolean landed;
        try {
            table.metastore().writers().withdraw(writer);
            landed = table.metastore()
                    .commits()
                    .commitIdAt(table.id(), claim.version())
                    .equals(Optional.of(claim.commitId()));
        } catch (KilnException e) {
            throw ErrorCode.COMMIT_UNKNOWN.error(
                    "It is not known whether the write to " + name + " committed, because the metastore failed: "
                            + failure.getMessage() + " Before repeating it, look for commit " + claim.commitId()
                            + " at version " + claim.version() + " in the table's $history.",
                    failure);
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
        if (!landed) {
            throw ErrorCode.CONCURRENT_WRITE.error(
                    "The write to " + name + " did not commit, and is safe to repeat. " + failure.getMessage(),
                    failure);
        }
    }

    private static void delete(Location directory) {
        try {
            directory.deleteTree();
        } catch (IOException e) {
            LOG.warn("Could not delete {}, which no table uses: {}", directory, e.toString());
        }
    }
}
