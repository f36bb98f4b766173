package dev.kiln.metadata.store;

import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.metadata.query.QueryOrigin;
import dev.kiln.metadata.query.QueryRecord;
import dev.kiln.metadata.query.QueryState;
import dev.kiln.metadata.query.QueryUsage;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class QueriesTest extends MetastoreFixture {
    private static QueryRecord query(String id, String user, QueryState state, Instant start, String text) {
        return new QueryRecord(
                id,
                new QueryOrigin(user, "sql", null, "p.d"),
                text,
                state,
                start,
                Duration.ofMillis(7),
                Duration.ZERO,
                new QueryUsage(1, 2, 3, List.of("v"), List.of()),
                null);
    }

    @Test
    void aRunningQueryIsCancelledByItsProcessOrFailsWithIt() {
        QueryRecord running = query("a", "Ana", QueryState.RUNNING, START, "SELECT '\0 é'");
        assertThat(store.queries().save(List.of(running, query("b", "ben", QueryState.FINISHED, START, ""))))
                .isEmpty();
        List.of("a", "b").forEach(store.queries()::askToCancel);

        assertThat(store.queries().save(List.of(running))).containsExactly("a");
        assertThat(store.queries().list(Optional.of("ANA"))).containsExactly(running);
        assertThat(after(600).queries().list(Optional.empty()))
                .map(QueryRecord::state)
                .containsExactly(QueryState.FAILED, QueryState.FINISHED);
    }

    @Test
    void theLogKeepsTheNewestAndWhateverIsRunning() {
        store.queries()
                .save(List.of(
                        query("long", "ana", QueryState.RUNNING, START.minus(Queries.MAX_AGE.multipliedBy(2)), "")));
        store.queries()
                .save(IntStream.rangeClosed(0, Queries.MAX_KEPT)
                        .mapToObj(age -> query("q" + age, "ana", QueryState.FINISHED, START.minusSeconds(age), ""))
                        .toList());

        store.queries().trim();
        assertThat(store.queries().list(Optional.empty()))
                .map(QueryRecord::id)
                .hasSize(Queries.MAX_KEPT + 1)
                .startsWith("q0")
                .endsWith("q9999", "long");
        after(Queries.MAX_AGE.toSeconds()).queries().trim();
        assertThat(store.queries().list(Optional.empty())).map(QueryRecord::id).containsExactly("q0");
    }

    @Test
    void valuesAreErasedFromTheQueriesThatHaveEnded() {
        List<String> texts = List.of(
                "SELECT c1 FROM t WHERE a = 'x' OR b = 'y'",
                "DELETE FROM t2 WHERE id=-42",
                "TABLE t -- of Ana",
                "TABLE t");
        store.queries()
                .save(IntStream.range(0, texts.size())
                        .mapToObj(age ->
                                query("q" + age, "ana", QueryState.FINISHED, START.minusSeconds(age), texts.get(age)))
                        .toList());
        store.queries()
                .save(List.of(
                        query("failed", "ana", QueryState.FAILED, START.minusSeconds(8), "DELETE FROM t WHERE a = ben"),
                        query("running", "ana", QueryState.RUNNING, START.minusSeconds(9), "SELECT 1")));

        store.queries().eraseValues();
        store.queries().eraseValues();
        store.erase(List.of("some table"));

        assertThat(store.queries().list(Optional.empty()))
                .map(query -> query.text().replace("[erased by system.purge]", "~"))
                .containsExactly(
                        "SELECT c1 FROM t WHERE a = ~",
                        "DELETE FROM t2 WHERE id=-~",
                        "TABLE t ~",
                        "TABLE t",
                        "DELETE ~",
                        "SELECT 1");
    }
}
