package dev.kiln.catalog.routing;

import dev.kiln.bridge.ClickHouseTableV2;
import dev.kiln.bridge.scan.TableRead;
import dev.kiln.catalog.InternalCatalog;
import dev.kiln.compat.Trees;
import dev.kiln.metadata.Names;
import dev.kiln.metadata.TableName;
import dev.kiln.offload.expression.Declined;
import dev.kiln.table.definition.TableColumn;
import dev.kiln.table.definition.TableDefinition;
import dev.kiln.table.definition.TableProperty;
import dev.kiln.table.store.PinnedTable;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import scala.Option;

/** An internal table that can stand for its source in one query. */
final class TableRoute {
    private final InternalCatalog catalog;
    private final PinnedTable table;
    private final SourceCopy copy;
    private final Map<SourceColumn, TableColumn> columns = new HashMap<>();

    private TableRoute(InternalCatalog catalog, PinnedTable table, SourceCopy copy) {
        this.catalog = catalog;
        this.table = table;
        this.copy = copy;
        for (TableColumn column : table.definition().columns()) {
            Optional.ofNullable(copy.columns().get(column.physicalName())).ifPresent(held -> columns.put(held, column));
        }
    }

    /**
     * @param mentions every place where the query reads the source. All are routed or none, so that they agree
     * @throws Declined if the table might not give what the source gave when it was loaded
     */
    static TableRoute of(InternalCatalog catalog, PinnedTable table, List<SourceTable> mentions, Reads reads) {
        TableDefinition definition = table.definition();
        Declined.unless(definition.property(TableProperty.SOURCE_QUERY).isEmpty(), "it has a sourceQuery");
        Declined.unless(definition.replacing().isEmpty(), "it is a replacing table");
        Declined.unless(definition.keys().unique() == null, "it has a uniqueKey");
        Declined.unless(definition.ttl().isEmpty(), "it has a ttl");
        Declined.unless(SourceCopy.wasRecordedIn(table.snapshot()), "it holds no load of the source as it stands");
        SourceCopy copy = SourceCopy.of(table.snapshot())
                .orElseThrow(() -> new Declined("its rows have been changed since it was loaded"));
        Declined.unless(
                mentions.stream().allMatch(copy::isOf),
                "it was loaded from another table or location, or with other options");
        TableRoute route = new TableRoute(catalog, table, copy);
        mentions.forEach(source -> route.requireEnough(source, reads));
        return route;
    }

    TableName name() {
        return table.name();
    }

    /** The table's rows with the source's columns. Those that it lacks, and the query does not need, are NULL. */
    LogicalPlan standingFor(SourceTable source) {
        TableName name = table.name();
        LogicalPlan rows = DataSourceV2Relation.create(
                new ClickHouseTableV2(
                        TableRead.of(table).noting("routed from " + source), ClickHouseTableV2.Pinning.CHOSEN),
                Option.apply(catalog),
                Option.apply(Identifier.of(new String[] {name.project(), name.database()}, name.table())));
        List<Attribute> wanted = Trees.output(source.leaf());
        Map<TableColumn, Expression> stored = new HashMap<>();
        table.definition()
                .columns()
                .forEach(column -> stored.put(column, rows.output().apply(stored.size())));
        List<Expression> values = wanted.stream()
                .map(column -> holding(source, column).map(stored::get).orElseGet(() -> Trees.nullOf(column)))
                .toList();
        return Trees.standingFor(wanted, values, rows);
    }

    private void requireEnough(SourceTable source, Reads reads) {
        boolean hasAllColumns = Trees.output(source.leaf()).stream()
                .allMatch(column -> holding(source, column).isPresent());
        if (hasAllColumns && copy.coverage().whole()) {
            return;
        }
        List<Reads.Read> scans = reads.of(source);
        Declined.unless(!scans.isEmpty(), "the query reads no rows there");
        for (Reads.Read scan : scans) {
            for (Attribute column : scan.columns()) {
                if (holding(source, column).isEmpty()) {
                    throw new Declined(whyNotHeld(source.describe(column)));
                }
            }
            Declined.unless(covers(source, scan), "the query may need rows that are not loaded");
        }
    }

    private boolean covers(SourceTable source, Reads.Read scan) {
        return copy.coverage().whole()
                || scan.columns().stream()
                        .anyMatch(column -> holding(source, column)
                                .map(held -> copy.coverage().values().get(held.physicalName()))
                                .filter(loaded -> loaded.containsAll(scan.reach(Names.key(column.name()))))
                                .isPresent());
    }

    private Optional<TableColumn> holding(SourceTable source, Attribute column) {
        return Optional.ofNullable(columns.get(source.describe(column)))
                .filter(held -> held.type().equals(column.dataType()));
    }

    private String whyNotHeld(SourceColumn wanted) {
        return columns.keySet().stream()
                .filter(held -> held.name().equals(wanted.name())
                        && !held.zone().equals(wanted.zone())
                        && held.type().equals(wanted.type()))
                .findFirst()
                .map(held -> "its column " + held.name() + " was read in the time zone " + held.zone())
                .orElse("it does not have the column " + wanted.name() + " as the source has it");
    }
}
