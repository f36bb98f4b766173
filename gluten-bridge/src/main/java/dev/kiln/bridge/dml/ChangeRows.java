package dev.kiln.bridge.dml;

import dev.kiln.bridge.change.ChangeRules;
import dev.kiln.bridge.change.ExactDelete;
import dev.kiln.bridge.change.Intent;
import dev.kiln.bridge.change.PartSwap;
import dev.kiln.bridge.scan.Reading;
import dev.kiln.bridge.write.NotNullChecks;
import dev.kiln.bridge.write.SessionRequest;
import dev.kiln.compat.Frames;
import dev.kiln.error.KilnException;
import dev.kiln.retry.Retry;
import dev.kiln.table.condition.Condition;
import dev.kiln.table.store.PinnedTable;
import dev.kiln.table.store.Transaction;
import dev.kiln.table.store.Writes;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs a row change. One query finds the rows to mask, a second writes what takes their place, and a third writes
 * the rows that a {@code MERGE} inserts. All read the same versions, and are offloaded like any other query.
 *
 * @param statement its first child is the table's relation
 */
public record ChangeRows(LogicalPlan statement) {
    private static final Logger LOG = LoggerFactory.getLogger(ChangeRows.class);
    private static final int MAX_ATTEMPTS = 10;
    private static final long PAUSE_MILLIS = 50;

    void run(SparkSession spark) {
        ChangeTarget analysed = ChangeTarget.of(spark, statement);
        RowStatement asked = RowStatement.of(statement);
        if (statement.references().contains(analysed.number())) {
            throw Clauses.refusal(
                    analysed,
                    analysed.number().name()
                            + " does not stay the same while rows change. Name the rows by their values");
        }
        asked.check(analysed);
        SessionRequest request = SessionRequest.ofActiveSession();
        Optional<Condition> exact = asked instanceof Delete
                ? Optional.of(analysed.conditionFor(asked.scope())).filter(Condition::isExact)
                : Optional.empty();
        if (exact.isPresent()) {
            ExactDelete.run(analysed.table(), exact.get(), asked.intent(), request);
        } else {
            rewrite(spark, analysed.table(), asked.intent(), request);
        }
        refillCaches(spark);
    }

    /** The change has committed, so this must not fail it. Spark 4 pins the plan anew here, which needs the metastore. */
    private void refillCaches(SparkSession spark) {
        try {
            Frames.recache(spark, statement.children().head());
        } catch (Exception e) {
            LOG.warn(
                    "The {} has succeeded, but Spark's caches of its table were not filled again. Queries pass them over.",
                    this,
                    e);
        }
    }

    @Override
    public String toString() {
        return RowStatement.of(statement).intent().command().name();
    }

    /** Pauses for a random time, so that writers who met do not meet again. */
    private void rewrite(SparkSession spark, PinnedTable table, Intent intent, SessionRequest request) {
        List<KilnException> conflicts = new ArrayList<>();
        boolean committed = Retry.times(MAX_ATTEMPTS)
                .pausing(
                        failed ->
                                Duration.ofMillis(ThreadLocalRandom.current().nextLong(PAUSE_MILLIS * failed * failed)),
                        () -> "The " + intent.command() + " of " + table.name()
                                + " was cancelled. Nothing was changed.")
                .until(() -> {
                    Optional<KilnException> conflict = Writes.call(
                            table.begin(intent.command().name()),
                            transaction -> attempt(spark, transaction, table, intent, request));
                    conflict.ifPresent(lost -> {
                        LOG.info("An attempt at the {} was given up. {}", intent.command(), lost.getMessage());
                        conflicts.add(lost);
                    });
                    return conflict.isEmpty();
                });
        if (!committed) {
            throw conflicts.get(conflicts.size() - 1);
        }
    }

    /** Returns the conflict that kept it from committing, if any. */
    private Optional<KilnException> attempt(
            SparkSession spark, Transaction transaction, PinnedTable analysed, Intent asked, SessionRequest request) {
        try (SteadyInputs inputs = new SteadyInputs(spark)) {
            transaction.announceRewrite();
            PinnedTable table =
                    ChangeRules.pinForRewrite(analysed, analysed.stored().newest());
            boolean readsItself = SteadyInputs.timesRead(statement, table) > 1;
            LogicalPlan steady = inputs.steady(statement, table);
            RowStatement change = RowStatement.of(steady.mapExpressions(
                    clause -> NotNullChecks.explained(clause, table.name().toString())));
            ChangeTarget target = ChangeTarget.of(spark, steady).reading(Reading.LIVE);
            Intent intent = request.isSet() ? asked.with(identity(change, target, readsItself)) : asked;
            if (request.skipsRepeat(intent.fingerprint(), table)) {
                return Optional.empty();
            }
            PartSwap swap = new ChangeWriter(transaction, change, target).write(readsItself);
            try {
                swap.commit(transaction, intent, request);
                return Optional.empty();
            } catch (KilnException e) {
                if (!e.isSafeToRetry()) {
                    throw e;
                }
                return Optional.of(e);
            }
        }
    }

    /** A source is known by its rows, as an insert's is, unless the first run would have changed them. */
    private String identity(RowStatement change, ChangeTarget target, boolean readsItself) {
        if (change instanceof Merge merge && !readsItself) {
            return merge.sourceChecksum(target.spark());
        }
        return readsItself || !statement.subqueries().isEmpty() ? Intent.textOf(statement) : "";
    }
}
