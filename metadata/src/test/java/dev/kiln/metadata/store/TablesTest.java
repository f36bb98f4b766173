package dev.kiln.metadata.store;

import static dev.kiln.metadata.Refusals.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import dev.kiln.error.ErrorKind;
import dev.kiln.metadata.Namespace;
import dev.kiln.metadata.TableDescriptor;
import dev.kiln.metadata.TableName;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class TablesTest extends MetastoreFixture {
    @Test
    void descriptorsCarryTheStoredSpelling() {
        createDatabase("Shop", "Sales");
        createTable(new TableName("SHOP", "sales", "Été"));

        TableRecord found =
                store.tables().find(new TableName("shop", "SALES", "éTÉ")).orElseThrow();

        assertThat(found.descriptor().tableName()).hasToString("Shop.Sales.`Été`");
        assertThat(found.head()).isEqualTo(new TableHead(0, -1, 0, false));
        assertThat(store.tables().list(Namespace.ofProject("Shop"))).isEmpty();
        assertRefused(ErrorKind.NOT_FOUND, () -> store.tables().list(new Namespace("Shop", "none")));
    }

    @Test
    void namesAreOnlyText() {
        createDatabase("a.b", "c");
        createDatabase("a", "b.c");
        List<String> names = List.of("%", "1", "1.0", "_", "t", "t ", "x'; DROP TABLE kiln_tables; --", "表😀");
        names.forEach(name -> createTable(new TableName("a.b", "c", name)));

        assertThat(store.tables().list(new Namespace("a.b", "c")))
                .map(TableName::table)
                .isEqualTo(names);
        assertThat(store.tables().find(new TableName("a", "b.c", "t"))).isEmpty();
    }

    @Test
    void renamesAcrossProjectsAndByCaseAlone() {
        createDatabase("Shop", "Sales");
        String id = createTable(ORDERS);

        store.tables().rename(ORDERS, new TableName("shop", "sales", "moved"), Map.of());
        after(5).tables()
                .rename(new TableName("shop", "sales", "moved"), new TableName("shop", "sales", "MOVED"), Map.of());

        assertThat(store.tables().find(ORDERS)).isEmpty();
        assertThat(store.tables().list(new Namespace("shop", "sales")))
                .map(TableName::toString)
                .containsExactly("Shop.Sales.MOVED");
        assertThat(descriptor(id).tableName()).hasToString("Shop.Sales.MOVED");
        assertThat(descriptor(id).location()).isEqualTo("/tables/" + id);
        assertThat(descriptor(id).lastModified()).isEqualTo(START.plusSeconds(5).toEpochMilli());
    }

    @Test
    void aRefusedRenameChangesNothing() {
        TableDescriptor before = descriptor(createTable(ORDERS));
        createTable(named("taken"));

        assertRefused(ErrorKind.ALREADY_EXISTS, () -> store.tables().rename(ORDERS, named("TAKEN"), Map.of()));
        assertRefused(ErrorKind.INVALID, () -> store.tables().rename(ORDERS, named("a$b"), Map.of()));
        assertRefused(
                ErrorKind.NOT_FOUND,
                () -> store.tables().rename(ORDERS, new TableName("default", "none", "t"), Map.of()));
        assertRefused(ErrorKind.NOT_FOUND, () -> store.tables().rename(named("none"), named("free"), Map.of()));

        assertThat(store.tables().find(ORDERS).orElseThrow().descriptor()).isEqualTo(before);
        assertThat(store.tables().list(Namespace.DEFAULT)).containsExactly(ORDERS, named("taken"));
    }

    @Test
    void dropFreesTheNameAndKeepsTheRecord() throws SQLException {
        for (int round = 0; round < 2; round++) {
            String id = createTable(ORDERS);

            assertThat(store.tables().drop(named("ORDERS"))).isTrue();

            assertThat(store.tables().drop(ORDERS)).isFalse();
            assertThat(store.tables().find(ORDERS)).isEmpty();
            assertThat(store.tables().findById(id).orElseThrow().head().dropped())
                    .isTrue();
        }
        assertThat(query("SELECT dropped_at FROM kiln_tables"))
                .hasSize(2)
                .containsOnly(Long.toString(START.toEpochMilli()));
    }

    @Test
    void anUnreadableDescriptorIsNamedAndCanStillBeDropped() throws SQLException {
        createTable(ORDERS);
        execute("UPDATE kiln_tables SET descriptor = '{'");

        assertRefused(ErrorKind.DAMAGED, () -> store.tables().find(ORDERS)).hasMessageContaining("Orders");
        assertThat(store.tables().list(Namespace.DEFAULT)).containsExactly(ORDERS);
        assertThat(store.tables().drop(ORDERS)).isTrue();
    }

    private static TableName named(String table) {
        return new TableName("default", "default", table);
    }
}
