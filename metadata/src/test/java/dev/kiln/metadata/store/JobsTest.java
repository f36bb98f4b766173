package dev.kiln.metadata.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.kiln.error.ErrorKind;
import dev.kiln.metadata.Namespace;
import dev.kiln.metadata.TableName;
import dev.kiln.metadata.job.JobFilter;
import dev.kiln.metadata.job.JobKind;
import dev.kiln.metadata.job.JobLogLine;
import dev.kiln.metadata.job.JobOutcome;
import dev.kiln.metadata.job.JobRecord;
import dev.kiln.metadata.job.JobRequest;
import dev.kiln.metadata.job.JobSpec;
import dev.kiln.metadata.job.JobState;
import dev.kiln.metadata.job.JobStep;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class JobsTest extends MetastoreFixture {
    private String table;

    @BeforeEach
    void createOrders() {
        table = createTable(ORDERS);
    }

    @AfterEach
    void leaveNoJobOnTheThread() {
        while (JobRun.current().isPresent()) {
            JobRun.current().orElseThrow().finish(JobOutcome.DONE);
        }
    }

    @Test
    void aJobKeepsItsRequestStepsLogAndResult() {
        JobRun run = store.jobs().start(spec(JobKind.LOAD));
        run.step("Write");
        run.log("half way");
        JobRun child = store.jobs().start(spec(JobKind.REFRESH));
        child.finish(JobOutcome.DONE);
        run.finish(JobOutcome.of(JobState.SUCCEEDED, List.of(Map.of("rows", 3L))));

        JobRecord job = after(1).jobs().require(run.record().id());
        assertThat(job.spec()).isEqualTo(spec(JobKind.LOAD));
        assertThat(job.steps()).containsExactly(new JobStep("Write", START));
        assertThat(job.result()).containsExactly(Map.of("rows", 3L));
        assertThat(store.jobs().log(job.id(), 0)).map(JobLogLine::message).containsExactly("half way", "Succeeded.");
        assertThat(store.jobs().logs().entrySet())
                .containsExactlyElementsOf(store.jobs().list(JobFilter.ALL).stream()
                        .map(each -> Map.entry(each.id(), store.jobs().log(each.id(), 0)))
                        .toList());
        assertThat(child.record().parentId()).isEqualTo(job.id());
        assertThat(store.jobs()
                        .list(JobFilter.ALL.inProjects(List.of("DEFAULT")).ofKinds(List.of(JobKind.LOAD))))
                .containsExactly(job);
        assertThat(store.jobs().count(JobFilter.ALL.inProjects(List.of()))).isZero();
    }

    @Test
    void aCancelledJobCannotCommitAndHoldsNothing() {
        JobRun run = store.jobs().start(spec(JobKind.LOAD));
        Writer writer = store.writers().register(table, "load");
        store.writers().reserve(writer, "all", other -> true);

        after(0).jobs().cancel(run.record().id(), "ann");

        assertThat(store.writers().live(table)).isEmpty();
        assertThatThrownBy(() -> commit(writer, 1, null)).hasMessageContaining("no longer registered");
        assertThatThrownBy(() -> store.writers().register(table, "again")).hasMessageContaining("has been stopped");
        assertThat(run.finish(JobOutcome.DONE)).isFalse();
        assertThat(stateOf(run.record())).isEqualTo(JobState.CANCELLED);
    }

    @Test
    void aJobThatHasCommittedCannotBeCancelledAndSucceedsThoughItsProcessDies() {
        JobRecord job = store.jobs().start(spec(JobKind.LOAD)).record();
        commit(store.writers().register(table, "load"), 1, null);

        assertThatThrownBy(() -> store.jobs().cancel(job.id(), "ann"))
                .hasMessageContaining("already committed version 1");
        after(31).jobs().recover();

        assertThat(stateOf(job)).isEqualTo(JobState.SUCCEEDED);
    }

    @Test
    void aSilentJobFailsIfItWasNotQueuedAndCanThenBeResumed() {
        JobRun run = store.jobs().start(spec(JobKind.LOAD));
        after(30).jobs().recover();
        assertThat(stateOf(run.record())).isEqualTo(JobState.RUNNING);

        after(31).jobs().recover();
        assertThat(stateOf(run.record())).isEqualTo(JobState.FAILED);

        store.jobs().resume(run.record().id(), "ann");
        assertThat(store.jobs().claim().orElseThrow().record().attempt()).isEqualTo(2);
        assertThat(run.finish(JobOutcome.DONE))
                .as("the first attempt, on waking")
                .isFalse();
    }

    @Test
    void aQueuedJobIsTriedThreeTimesForAPassingFaultAndOnceForABadRequest() {
        JobRecord passing = store.jobs().submit(spec(JobKind.LOAD));
        for (int seconds : new int[] {0, 10, 70}) {
            assertThat(after(seconds - 1).jobs().claim()).isEmpty();
            after(seconds).jobs().claim().orElseThrow().finish(JobOutcome.failure(ErrorKind.FAILED, "disk"));
        }
        JobRecord bad = store.jobs().submit(spec(JobKind.LOAD));
        store.jobs().claim().orElseThrow().finish(JobOutcome.failure(ErrorKind.INVALID, "row 3"));

        assertThat(List.of(stateOf(passing), stateOf(bad))).containsOnly(JobState.FAILED);
        assertThat(after(9999).jobs().claim()).isEmpty();
    }

    @Test
    void onlyTheLatestJobsOfATableAndKindAreKeptAndOnlyForAMonth() {
        JobRecord paused =
                store.jobs().pause(store.jobs().submit(spec(JobKind.LOAD)).id(), "ann");
        for (int job = 0; job < 102; job++) {
            store.jobs().start(spec(JobKind.LOAD)).finish(JobOutcome.DONE);
        }
        assertThat(store.jobs().count(JobFilter.ALL)).isEqualTo(101);

        JobRun late = after(Duration.ofDays(31).toSeconds()).jobs().start(spec(JobKind.CHECK));
        late.finish(JobOutcome.DONE);
        assertThat(store.jobs().list(JobFilter.ALL))
                .map(JobRecord::id)
                .containsExactly(late.record().id(), paused.id());
    }

    @Test
    void jobsEndWithTheirProject() {
        createDatabase("Shop", "db");
        TableName name = new TableName("Shop", "db", "t");
        store.jobs()
                .submit(new JobSpec(
                        JobKind.CHECK,
                        name,
                        createTable(name),
                        "ann",
                        spec(JobKind.CHECK).request()));
        JobRecord other = store.jobs().submit(spec(JobKind.CHECK));

        store.namespaces().dropCascade(Namespace.ofProject("shop"));

        assertThat(store.jobs().list(JobFilter.ALL)).containsExactly(other);
    }

    private JobState stateOf(JobRecord job) {
        return store.jobs().require(job.id()).state();
    }

    private JobSpec spec(JobKind kind) {
        return new JobSpec(
                kind,
                ORDERS,
                table,
                "ann",
                new JobRequest(
                        Map.of("partitions", Arrays.asList("a", null), "max_batches", 2L),
                        "UTC",
                        true,
                        Map.of("front", "test")));
    }

    @Test
    void aRebuildThatWaitsForItsTurnDoesNotShareTheFateOfAnothersShadow() {
        JobRecord waiting = store.jobs().submit(spec(JobKind.REBUILD));
        store.jobs().claim().orElseThrow().finish(JobOutcome.failure(ErrorKind.CONFLICT, "another is running"));

        store.jobs().cancel(pausedRebuild().id(), "ann");
        assertThat(store.shadows().exists(table))
                .as("the cancelled job's shadow")
                .isFalse();

        JobRecord paused = pausedRebuild();
        Writer swapper = store.writers().register(table, "rebuild");
        commit(swapper, 1, store.writers().lease(swapper, Shadows.LEASE).orElseThrow());
        swapper.close();
        assertThat(List.of(stateOf(paused), stateOf(waiting))).containsExactly(JobState.SUCCEEDED, JobState.PENDING);

        pausedRebuild();
        store.jobs().cancel(waiting.id(), "ann");
        assertThat(store.shadows().exists(table)).as("another job's shadow").isTrue();
    }

    @Test
    void aJobMovesWithItsTableToAnotherProject() {
        JobRecord job = store.jobs().submit(spec(JobKind.LOAD));
        createDatabase("shop", "sales");
        TableName moved = new TableName("shop", "sales", "sold");
        store.tables().rename(ORDERS, moved, Map.of());

        assertThat(store.jobs().require(job.id()).spec().table()).isEqualTo(moved);
        assertThat(store.jobs().count(JobFilter.ALL.inProjects(List.of("default"))))
                .isZero();
    }

    private JobRecord pausedRebuild() {
        JobRun run = store.jobs().start(spec(JobKind.REBUILD));
        Writer writer = store.writers().register(table, "rebuild");
        Lease lease = store.writers().lease(writer, Shadows.LEASE).orElseThrow();
        store.shadows().open(lease, new ShadowEntry("first", Map.of(), Set.of(), Map.of()));
        run.progress(0.5);
        run.finish(JobOutcome.of(JobState.PAUSED, List.of()));
        return run.record();
    }
}
