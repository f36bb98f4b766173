package dev.kiln.catalog;

import dev.kiln.compat.ScalaInterop;
import dev.kiln.error.KilnException;
import dev.kiln.metadata.TableDescriptor;
import dev.kiln.table.derived.ViewState;
import dev.kiln.table.store.Warehouse;
import dev.kiln.views.definition.View;
import java.time.Instant;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** {@code system.views}: whether each materialized view is fresh, and what its last refresh did. */
final class ViewsTable implements SystemTable {
    private static final StructType SCHEMA = StructType.fromDDL(
            "name string, project string, database string, fresh boolean, stale_since timestamp, last_error string, rebuilding boolean,"
                    + " last_refresh_mode string, last_refresh_reason string, last_refresh_rows_read bigint, last_refresh_at timestamp, refresh string, sources array<string>, query string");

    @Override
    public String name() {
        return "views";
    }

    @Override
    public StructType schema() {
        return SCHEMA;
    }

    @Override
    public Stream<Row> rows(Request request) {
        Warehouse warehouse = request.warehouse();
        return warehouse.metastore().dependencies().views().stream()
                .flatMap(id -> warehouse.metastore().tables().findById(id).stream())
                .map(view -> row(warehouse, view.descriptor()));
    }

    private static Row row(Warehouse warehouse, TableDescriptor descriptor) {
        Map<String, @Nullable Object> values = new HashMap<>();
        values.put("name", descriptor.tableName().table());
        values.put("project", descriptor.tableName().project());
        values.put("database", descriptor.tableName().database());
        values.put("fresh", false);
        values.put("rebuilding", warehouse.metastore().shadows().exists(descriptor.id()));
        try {
            warehouse
                    .metastore()
                    .dependencies()
                    .failureOf(descriptor.id())
                    .ifPresent(failure -> values.put("last_error", failure.message()));
            describe(View.of(warehouse.pin(descriptor.id())).orElseThrow(), values);
        } catch (KilnException e) {
            values.put("last_error", e.getMessage());
        }
        return RowFactory.create(
                Arrays.stream(SCHEMA.fieldNames()).map(values::get).toArray());
    }

    private static void describe(View view, Map<String, @Nullable Object> values) {
        Optional<Instant> staleSince = view.staleSince();
        values.put("fresh", staleSince.isEmpty());
        values.put("stale_since", staleSince.orElse(null));
        values.put("refresh", view.definition().refresh().toString());
        values.put("query", view.definition().query());
        values.put(
                "sources",
                ScalaInterop.seq(view.newestSources().values().stream()
                        .map(source -> source.name().toString())
                        .toList()));
        view.state().map(ViewState::lastRefresh).ifPresent(last -> {
            values.put("last_refresh_mode", last.mode().toString());
            values.put("last_refresh_reason", last.reason());
            values.put("last_refresh_rows_read", last.rowsRead());
            values.put("last_refresh_at", last.at());
        });
    }
}
