package dev.kiln.metadata.store;

import static dev.kiln.metadata.Refusals.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.kiln.error.ErrorKind;
import dev.kiln.metadata.Namespace;
import dev.kiln.metadata.TableDescriptor;
import dev.kiln.metadata.TableName;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.LongStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CommitsTest extends MetastoreFixture {
    private static final TableName OTHER = new TableName("default", "default", "other");

    private String id;
    private Writer writer;

    @BeforeEach
    void createOrders() {
        id = createTable(ORDERS);
        writer = store.writers().register(id, "insert");
    }

    @Test
    void aClaimMovesTheHeadAndUpdatesTheDescriptor() {
        assertThat(after(7).commits().claim(claim(id, 1), writer, Precondition.NONE, MetastoreFixture::addRow))
                .isTrue();

        assertThat(store.commits().head(id)).isEqualTo(new TableHead(1, -1, 0, false));
        assertThat(store.commits().unpublished(id)).containsExactly(claim(id, 0), claim(id, 1));
        assertThat(descriptor(id).rowCount()).isOne();
        assertThat(descriptor(id).lastModified()).isEqualTo(START.plusSeconds(7).toEpochMilli());
    }

    @Test
    void onlyTheNextVersionCanBeClaimed() {
        assertThat(commit(writer, 0, null)).isFalse();
        assertThat(commit(writer, 2, null)).isFalse();
        assertNothingCommitted();
    }

    @Test
    void aRefusedCreateLeavesNoTrace() {
        Writer creator = store.writers().register("new", "create");
        Consumer<TableName> create =
                name -> store.commits().create(TableDescriptor.create("new", name, "/new"), claim("new", 0), creator);

        assertRefused(ErrorKind.ALREADY_EXISTS, () -> create.accept(new TableName("default", "default", "ORDERS")));
        assertRefused(ErrorKind.NOT_FOUND, () -> create.accept(new TableName("default", "none", "t")));
        assertRefused(ErrorKind.INVALID, () -> create.accept(new TableName("default", "default", "t$")));
        assertRefused(
                ErrorKind.INVALID,
                () -> store.commits().create(TableDescriptor.create("new", OTHER, "/new"), claim("new", 1), creator));
        assertRefused(
                ErrorKind.ALREADY_EXISTS,
                () -> store.commits().create(TableDescriptor.create(id, OTHER, "/new"), claim(id, 0), writer));
        creator.close();
        assertRefused(ErrorKind.CONFLICT, () -> create.accept(OTHER));

        assertRefused(ErrorKind.NOT_FOUND, () -> store.commits().head("new"));
        assertThat(store.commits().commitIdAt("new", 0)).isEmpty();
        assertThat(store.tables().list(Namespace.DEFAULT)).containsExactly(ORDERS);
    }

    @Test
    void aRenameSurvivesAClaimMadeFromAnOlderDescriptor() {
        TableDescriptor stale = descriptor(id);
        store.tables().rename(ORDERS, OTHER, Map.of());

        assertThat(store.commits().claim(claim(id, 1), writer, Precondition.NONE, stored -> stale))
                .isTrue();

        assertThat(descriptor(id).tableName()).isEqualTo(OTHER);
    }

    @Test
    void aDroppedTableTakesNoClaimEvenWhenItsNameIsReused() {
        store.tables().drop(ORDERS);
        String successor = createTable(ORDERS);

        assertRefused(ErrorKind.NOT_FOUND, () -> commit(writer, 1, null)).hasMessageContaining("was dropped");

        assertNothingCommitted();
        assertThat(store.commits().head(successor).version()).isZero();
    }

    @Test
    void refusesTheWriterLeaseOrDescriptorOfAnotherTable() {
        Writer stranger = store.writers().register(createTable(OTHER), "stranger");
        Lease lease = store.writers().lease(stranger, "rebuild").orElseThrow();

        assertRefused(
                ErrorKind.INVALID,
                () -> store.commits().claim(claim(id, 1), stranger, Precondition.NONE, UnaryOperator.identity()));
        assertRefused(ErrorKind.INVALID, () -> commit(writer, 1, lease));
        assertRefused(
                ErrorKind.INVALID,
                () -> store.commits()
                        .claim(claim(id, 1), writer, Precondition.NONE, stored -> descriptor(stranger.tableId())));
        assertNothingCommitted();
    }

    @Test
    void aFailureHalfwayRollsTheWholeClaimBack() throws SQLException {
        for (String fault : faults()) {
            execute(fault);

            assertRefused(ErrorKind.FAILED, () -> commit(writer, 1, null)).hasMessageContaining("disk trouble");

            assertNothingCommitted();
            execute("DROP TRIGGER fault" + (backend == Backend.POSTGRESQL ? " ON kiln_tables" : ""));
        }
        assertThat(commit(writer, 1, null)).isTrue();
    }

    @Test
    void anUpdateThatThrowsCommitsNothing() {
        assertThatThrownBy(() -> store.commits().claim(claim(id, 1), writer, Precondition.NONE, stored -> {
                    store.tables().drop(ORDERS);
                    return stored;
                }))
                .isInstanceOf(IllegalStateException.class);

        assertNothingCommitted();
        assertThat(commit(writer, 1, null)).isTrue();
    }

    @Test
    void publicationOnlyMovesForwardAndKeepsCommitIds() throws SQLException {
        commit(writer, 1, null);
        commit(writer, 2, null);

        LongStream.of(1, 1, 0).forEach(version -> store.commits().markPublished(claim(id, version)));

        assertRefused(ErrorKind.INVALID, () -> store.commits().markPublished(claim(id, 3)));
        assertThat(store.commits().head(id).publishedVersion()).isOne();
        assertThat(store.commits().unpublished(id)).containsExactly(claim(id, 2));
        assertThat(store.commits().commitIdAt(id, 1)).contains("commit-1");
        assertThat(query("SELECT version FROM kiln_claims WHERE content IS NOT NULL"))
                .containsExactly("2");
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 3_000_000})
    void keepsAClaimsBytesExactly(int size) {
        byte[] bytes = new byte[size];
        new Random(size).nextBytes(bytes);
        Claim claim = new Claim(id, 1, "c", bytes);

        store.commits().claim(claim, writer, Precondition.NONE, UnaryOperator.identity());

        assertThat(store.commits().unpublished(id)).endsWith(claim);
    }

    private void assertNothingCommitted() {
        assertThat(store.commits().head(id).version()).isZero();
        assertThat(store.commits().unpublished(id)).containsExactly(claim(id, 0));
        assertThat(descriptor(id).rowCount()).isZero();
    }

    private List<String> faults() {
        String trigger = "CREATE TRIGGER fault BEFORE UPDATE ON kiln_tables ";
        return switch (backend) {
            case SQLITE ->
                List.of(
                        trigger + "BEGIN SELECT RAISE(ABORT, 'disk trouble'); END",
                        trigger + "BEGIN SELECT RAISE(ROLLBACK, 'disk trouble'); END");
            case POSTGRESQL ->
                List.of(
                        "CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE ''disk trouble''; END'; "
                                + trigger + "EXECUTE FUNCTION fail()");
            case MARIADB -> List.of(trigger + "FOR EACH ROW SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'disk trouble'");
        };
    }
}
