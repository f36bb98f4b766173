package dev.kiln.metadata.store;

import dev.kiln.error.ErrorKind;
import dev.kiln.metadata.job.JobKind;
import dev.kiln.metadata.job.JobOutcome;
import dev.kiln.metadata.job.JobRecord;
import dev.kiln.metadata.job.JobState;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Moves jobs between states. Whatever ends an attempt also expires its writers, in the same transaction. So a job
 * that is not running can commit nothing, however late its process hears of it, and holds up nobody.
 */
final class JobTransitions {
    /** The waits before a queued job's second and third tries. */
    private static final List<Duration> RETRY_DELAYS = List.of(Duration.ofSeconds(10), Duration.ofMinutes(1));

    private static final Set<ErrorKind> PASSING =
            EnumSet.of(ErrorKind.CONFLICT, ErrorKind.COMMIT_UNKNOWN, ErrorKind.FAILED);
    private static final int KEPT_PER_TABLE_AND_KIND = 100;
    private static final Duration KEPT_FOR = Duration.ofDays(30);
    private static final String ENDED = "state IN ('succeeded', 'failed', 'cancelled')";

    private JobTransitions() {}

    static JobRecord begin(SqlRunner sql, String id, long now) throws SQLException {
        sql.update(
                "UPDATE kiln_jobs SET state = 'running', attempt = attempt + 1, runner = ?, started_at = COALESCE(started_at, ?), heartbeat_at = ?, updated_at = ?,"
                        + " steps = '[]', error_kind = NULL, error = NULL WHERE id = ?",
                ProcessIdentity.own(),
                now,
                now,
                now,
                id);
        return JobRows.require(sql, id);
    }

    static boolean isRunning(SqlRunner sql, JobRecord attempt) throws SQLException {
        return sql.exists(
                "SELECT 1 FROM kiln_jobs WHERE id = ? AND attempt = ? AND state = 'running'",
                attempt.id(),
                attempt.attempt());
    }

    static void move(SqlRunner sql, JobRecord job, JobState state, String reason, long now) throws SQLException {
        for (String writer :
                sql.list("SELECT id FROM kiln_writers WHERE job_id = ?", row -> row.getString(1), job.id())) {
            Writers.delete(sql, writer);
        }
        sql.update(
                "UPDATE kiln_jobs SET state = ?, ended_at = ?, due_at = ?, updated_at = ? WHERE id = ?",
                state.toString(),
                state.hasEnded() ? now : null,
                now,
                now,
                job.id());
        if (state == JobState.SUCCEEDED) {
            sql.update("UPDATE kiln_jobs SET progress = 1 WHERE id = ?", job.id());
        }
        JobRows.log(
                sql,
                job.id(),
                now,
                job.steps().isEmpty()
                        ? ""
                        : job.steps().get(job.steps().size() - 1).name(),
                reason);
        if (state.hasEnded()) {
            forgetOld(sql, job, now);
        }
    }

    static void end(SqlRunner sql, JobRecord job, JobOutcome outcome, long now) throws SQLException {
        sql.update(
                "UPDATE kiln_jobs SET result = ?, error_kind = ?, error = ? WHERE id = ?",
                JobJson.of(outcome.result()),
                outcome.errorKind() == null ? null : outcome.errorKind().name(),
                outcome.error(),
                job.id());
        if (outcome.state() == JobState.FAILED
                && PASSING.contains(outcome.errorKind())
                && retry(sql, job, "Failed: " + outcome.error(), true, now)) {
            return;
        }
        String reason =
                switch (outcome.state()) {
                    case PENDING -> "Giving way to other jobs.";
                    case PAUSED -> "Paused at its limit.";
                    case FAILED -> "Failed: " + outcome.error();
                    case CANCELLED -> "Cancelled in its own process.";
                    default -> "Succeeded.";
                };
        move(sql, job, outcome.state(), reason, now);
    }

    static void endDead(SqlRunner sql, JobRecord job, long now) throws SQLException {
        String cause = "Its process died or stopped responding.";
        if (retry(sql, job, cause, false, now)) {
            return;
        }
        if (job.hasTakenEffect()) {
            move(
                    sql,
                    job,
                    JobState.SUCCEEDED,
                    cause + " It had committed version " + job.committedVersion() + ".",
                    now);
        } else {
            sql.update(
                    "UPDATE kiln_jobs SET error_kind = 'FAILED', error = ? WHERE id = ?",
                    cause + " Run it again.",
                    job.id());
            move(sql, job, JobState.FAILED, cause, now);
        }
    }

    /** Part of a claim's transaction. A job that was making its table learns the table's id here. */
    static void noteCommit(SqlRunner sql, Writer writer, long version) throws SQLException {
        if (writer.jobId() != null) {
            sql.update(
                    "UPDATE kiln_jobs SET committed_version = ?, table_id = ? WHERE id = ? AND (table_id = ? OR table_id IS NULL)",
                    version,
                    writer.tableId(),
                    writer.jobId(),
                    writer.tableId());
        }
    }

    /**
     * Whether a job is a rebuild that is working on its table's shadow, or has done and will go on. One that has only
     * been refused the lease never got past its first step, and may want another layout.
     */
    static boolean sharesShadow(JobRecord job) {
        return job.spec().kind() == JobKind.REBUILD
                && !job.state().hasEnded()
                && !job.hasTakenEffect()
                && (job.state() == JobState.RUNNING
                        || job.progress() > 0
                        || job.steps().size() > 1);
    }

    static List<JobRecord> sharingShadow(SqlRunner sql, String tableId) throws SQLException {
        return JobRows.where(sql, "table_id = ? AND kind = 'rebuild' AND ended_at IS NULL", tableId).stream()
                .filter(JobTransitions::sharesShadow)
                .toList();
    }

    /** The jobs that share a table's shadow, and are in one of these states, follow it to its end. */
    static void endRebuilds(SqlRunner sql, String tableId, Set<JobState> from, JobState to, String reason, long now)
            throws SQLException {
        for (JobRecord job : sharingShadow(sql, tableId)) {
            if (from.contains(job.state())) {
                move(sql, job, to, reason, now);
            }
        }
    }

    static void forgetEnded(SqlRunner sql, String tableId) throws SQLException {
        for (String id : sql.list(
                "SELECT id FROM kiln_jobs WHERE table_id = ? AND " + ENDED, row -> row.getString(1), tableId)) {
            JobRows.delete(sql, id);
        }
    }

    private static boolean retry(SqlRunner sql, JobRecord job, String cause, boolean later, long now)
            throws SQLException {
        Optional<Duration> delay = sql.find(
                        "SELECT failures FROM kiln_jobs WHERE id = ? AND queued = 1", row -> row.getInt(1), job.id())
                .filter(failures -> failures < RETRY_DELAYS.size())
                .map(failures -> later ? RETRY_DELAYS.get(failures) : Duration.ZERO);
        if (delay.isPresent()) {
            move(sql, job, JobState.PENDING, cause + " It will be tried again.", now);
            sql.update(
                    "UPDATE kiln_jobs SET failures = failures + 1, due_at = ? WHERE id = ?",
                    now + delay.get().toMillis(),
                    job.id());
        }
        return delay.isPresent();
    }

    private static void forgetOld(SqlRunner sql, JobRecord job, long now) throws SQLException {
        String tableId = job.spec().tableId();
        List<String> alike = sql.list(
                "SELECT id FROM kiln_jobs WHERE kind = ? AND " + ENDED
                        + (tableId == null ? " AND table_id IS NULL" : " AND table_id = ?") + " ORDER BY ended_at DESC",
                row -> row.getString(1),
                Stream.concat(Stream.of(job.spec().kind().toString()), Stream.ofNullable(tableId))
                        .toArray());
        List<String> old =
                new ArrayList<>(alike.subList(Math.min(KEPT_PER_TABLE_AND_KIND, alike.size()), alike.size()));
        old.addAll(sql.list(
                "SELECT id FROM kiln_jobs WHERE ended_at < ?", row -> row.getString(1), now - KEPT_FOR.toMillis()));
        for (String id : old) {
            JobRows.delete(sql, id);
        }
    }

    @FunctionalInterface
    interface Transition {
        void apply(SqlRunner sql, JobRecord job) throws SQLException;
    }
}
