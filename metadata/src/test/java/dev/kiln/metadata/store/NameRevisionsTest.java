package dev.kiln.metadata.store;

import static dev.kiln.metadata.Refusals.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.error.ErrorKind;
import dev.kiln.metadata.Namespace;
import dev.kiln.metadata.TableName;
import java.io.IOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;

class NameRevisionsTest extends MetastoreFixture {
    private final List<NameRevision> published = new ArrayList<>();

    @Test
    void eachChangeOfANameIsPublishedOnceAndInOrder() {
        store.names().publishTo(published::add);
        TableName moved = new TableName("Shop", "Sales", "Orders");
        createDatabase("Shop", "Sales");
        String id = createTable(ORDERS);
        store.tables().rename(ORDERS, moved, Map.of());
        store.namespaces().dropCascade(Namespace.ofProject("shop"));
        store.tables().undrop(descriptor(id));

        assertThat(published).doesNotHaveDuplicates();
        assertThat(published.stream()
                        .filter(revision -> revision.id().equals(id))
                        .map(TableNaming::in))
                .containsExactly(
                        new TableNaming(ORDERS, null),
                        new TableNaming(moved, null),
                        new TableNaming(moved, START),
                        new TableNaming(moved, null));
        assertThat(published.stream()
                        .filter(revision -> revision.subject() == NameRevision.Subject.NAMESPACE)
                        .map(NamespaceNaming::in)
                        .filter(naming -> naming.name().equals(moved.namespace()))
                        .map(NamespaceNaming::dropped))
                .containsExactly(false, true, false);
    }

    @Test
    void oneThatCannotBePublishedStandsAndHoldsBackOnlyItsSuccessors() {
        AtomicBoolean full = new AtomicBoolean(true);
        store.names().publishTo(revision -> {
            if (full.get() && revision.number() == 1) {
                throw new IOException("No space left on device");
            }
            published.add(revision);
        });
        String id = createTable(ORDERS);
        assertThat(store.tables().drop(ORDERS)).isTrue();
        assertThat(published).isEmpty();

        full.set(false);
        createDatabase("default", "other");

        assertThat(published).containsSubsequence(store.names().of(id));
        assertThat(store.names().unpublished(id)).isEmpty();
    }

    @Test
    void namesFromBeforeRevisionsAreRecorded() throws SQLException {
        String live = createTable(new TableName("default", "default", "Live"));
        String dropped = createTable(ORDERS);
        store.tables().drop(ORDERS);
        execute("DELETE FROM kiln_names");

        store.names().publishTo(published::add);

        assertThat(published).hasSize(4);
        assertThat(TableNaming.in(store.names().of(live).get(0)).name().table()).isEqualTo("Live");
        assertThat(TableNaming.in(store.names().of(dropped).get(0))).isEqualTo(new TableNaming(ORDERS, START));
    }

    @Test
    void aPurgeAndAnUndropExcludeEachOther() {
        String id = createTable(ORDERS);
        store.tables().drop(ORDERS);
        store.tables().undrop(descriptor(id));
        assertThat(store.tables().beginPurge(id, START)).isFalse();

        store.tables().drop(ORDERS);
        assertThat(store.tables().beginPurge(id, START)).isTrue();

        assertRefused(ErrorKind.NOT_FOUND, () -> store.tables().undrop(descriptor(id)));
    }

    @Test
    void aRecoveryAdoptsATableOnlyAsItWasSeen() {
        String id = createTable(ORDERS);
        RecoveredTable recovered = new RecoveredTable(
                store.commits().head(id),
                store.names().of(id),
                descriptor(id),
                new TableNaming(new TableName("p", "d", "t"), null),
                store.names().of(id),
                3,
                2,
                Map.of(2L, "two", 3L, "three"),
                Map.of());

        store.recoveries().adopt(List.of(), List.of(recovered));

        assertThat(store.tables()
                        .find(new TableName("p", "d", "t"))
                        .orElseThrow()
                        .head())
                .isEqualTo(new TableHead(3, 3, 2, false));
        assertThat(store.commits().commitIds(id)).isEqualTo(recovered.commitIds());
        assertRefused(ErrorKind.CONFLICT, () -> store.recoveries().adopt(List.of(), List.of(recovered)));
    }
}
