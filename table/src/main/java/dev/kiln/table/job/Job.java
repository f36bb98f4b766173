package dev.kiln.table.job;

import dev.kiln.compat.failure.Failure;
import dev.kiln.compat.failure.Secrets;
import dev.kiln.error.ErrorCode;
import dev.kiln.error.ErrorKind;
import dev.kiln.error.KilnException;
import dev.kiln.metadata.TableName;
import dev.kiln.metadata.job.JobKind;
import dev.kiln.metadata.job.JobOutcome;
import dev.kiln.metadata.job.JobRequest;
import dev.kiln.metadata.job.JobSpec;
import dev.kiln.metadata.store.JobRun;
import dev.kiln.metadata.store.Metastore;
import dev.kiln.table.setting.KilnSettings;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs work on the calling thread as a job. The work reports to it through the static methods, which do nothing outside a job. */
public final class Job {
    /** The name of the step in which a job makes its commit. */
    public static final String COMMIT = "Commit";

    private static final Logger LOG = LoggerFactory.getLogger(Job.class);

    private Job() {}

    /** Work that cannot be recorded runs all the same: a vacuum must work on a full disk. */
    public static <T> T run(Metastore metastore, JobSpec spec, Supplier<T> work, Function<T, JobOutcome> outcome) {
        JobRun run;
        try {
            run = metastore.jobs().start(spec);
        } catch (KilnException e) {
            if (e.kind() != ErrorKind.FAILED || spec.kind() != JobKind.VACUUM) {
                throw e;
            }
            LOG.warn("The vacuum is not recorded as a job. {}", e.getMessage());
            return work.get();
        }
        return carryOut(run, work, outcome);
    }

    /** Finishes the attempt, however the work ends. If the job is stopped from outside, its work is interrupted. */
    @SuppressWarnings("try")
    public static <T> T carryOut(JobRun run, Supplier<T> work, Function<T, JobOutcome> outcome) {
        T result;
        try (Interruption interruption = new Interruption(run)) {
            run.step("Prepare");
            result = work.get();
        } catch (Throwable thrown) {
            Failure failure = Failure.of(thrown, "");
            boolean interrupted = Thread.currentThread().isInterrupted() || thrown instanceof InterruptedException;
            if (run.finish(JobOutcome.failure(interrupted ? ErrorKind.CANCELLED : failure.kind(), failure.message()))) {
                throw thrown;
            }
            throw ErrorCode.CANCELLED.error(
                    "The " + run.record() + " was stopped before it finished. system.jobs has its state.", thrown);
        }
        run.finish(outcome.apply(result));
        return result;
    }

    /** A job of the session's user, or of whoever submitted the job that is running on this thread. */
    public static JobSpec spec(
            SparkSession spark,
            JobKind kind,
            @Nullable TableName table,
            @Nullable String tableId,
            Optional<Map<String, Object>> arguments) {
        return new JobSpec(
                kind,
                table,
                tableId,
                JobRun.current()
                        .map(run -> run.record().spec().submitter())
                        .orElseGet(() -> KilnSettings.userOf(spark)),
                new JobRequest(
                        arguments.orElse(Map.of()),
                        spark.sessionState().conf().sessionLocalTimeZone(),
                        arguments.isPresent(),
                        Map.of()));
    }

    /** Whether this thread is running a job of this kind on this table. */
    public static boolean isRunning(JobKind kind, String tableId) {
        return JobRun.current()
                .map(run -> run.record().spec())
                .filter(spec -> spec.kind() == kind && tableId.equals(spec.tableId()))
                .isPresent();
    }

    public static void step(String name) {
        JobRun.current().ifPresent(run -> run.step(name));
    }

    public static void log(String message) {
        JobRun.current().ifPresent(run -> run.log(Secrets.hide(message, "")));
    }

    public static void progress(double share) {
        JobRun.current().ifPresent(run -> run.progress(share));
    }

    /** A step whose Spark tasks take the job's progress from one share to another. */
    @SuppressWarnings("try")
    public static <T> T stepOfTasks(String name, double from, double to, Supplier<T> work) {
        Optional<JobRun> run = JobRun.current();
        if (run.isEmpty()) {
            return work.get();
        }
        run.get().step(name);
        try (TaskProgress progress = new TaskProgress(run.get(), from, to)) {
            return work.get();
        }
    }
}
