package dev.kiln.metadata.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.kiln.metadata.Namespace;
import dev.kiln.metadata.TableName;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class PlainViewRecordsTest extends MetastoreFixture {
    @Test
    void viewsShareNamesWithTablesAndGoWithTheirProject() {
        createTable(ORDERS);
        store.namespaces().create(Namespace.ofProject("Shop"), Map.of());
        TableName view = new TableName("shop", "default", "Été");
        store.plainViews().create(view, "1", false);
        store.plainViews().create(view, "2", true);

        assertThatThrownBy(() -> store.plainViews().rename(view, ORDERS)).hasMessageContaining("The table");
        assertThatThrownBy(() -> createTable(new TableName("SHOP", "default", "éTÉ")))
                .hasMessageContaining("The view");
        assertThatThrownBy(() -> store.namespaces().drop(Namespace.ofProject("shop")))
                .hasMessageContaining("not empty");
        assertThat(store.plainViews().all()).containsExactly(new PlainViewRecord(view, "2"));
        store.namespaces().dropCascade(Namespace.ofProject("shop"));
        assertThat(store.plainViews().find(view)).isEmpty();
    }

    @Test
    void aSwapExchangesTwoNames() {
        TableName other = new TableName("default", "default", "next");
        List<String> ids = List.of(createTable(ORDERS), createTable(other));
        store.tables().swap(ORDERS, other);
        assertThat(Stream.of(other, ORDERS)
                        .map(name -> store.tables()
                                .find(name)
                                .orElseThrow()
                                .descriptor()
                                .id()))
                .isEqualTo(ids);
    }
}
