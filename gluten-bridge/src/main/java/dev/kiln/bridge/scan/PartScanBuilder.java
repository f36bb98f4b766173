package dev.kiln.bridge.scan;

import dev.kiln.table.condition.Condition;
import dev.kiln.table.condition.PartMatcher;
import dev.kiln.table.condition.Predicates;
import dev.kiln.table.definition.TableColumn;
import dev.kiln.table.log.Part;
import dev.kiln.table.store.PinnedTable;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.spark.sql.connector.expressions.filter.Predicate;
import org.apache.spark.sql.connector.read.Scan;
import org.apache.spark.sql.connector.read.SupportsPushDownRequiredColumns;
import org.apache.spark.sql.connector.read.SupportsPushDownV2Filters;
import org.apache.spark.sql.types.StructType;

/** Takes Spark's filters and columns. Spark keeps every filter too, so the offload strategy still sees them. */
public final class PartScanBuilder implements SupportsPushDownV2Filters, SupportsPushDownRequiredColumns {
    private final TableRead read;
    private final PinnedTable table;
    private List<TableColumn> columns;
    private Predicate[] pushed = {};

    public PartScanBuilder(TableRead read) {
        this.read = read;
        this.table = read.table();
        this.columns = table.definition().columns();
    }

    @Override
    public Predicate[] pushPredicates(Predicate[] predicates) {
        pushed = predicates.clone();
        return predicates;
    }

    /** Spark prints these, and fails to print some that are of no use here, such as a prefix that is a column. */
    @Override
    public Predicate[] pushedPredicates() {
        Predicates predicates = Predicates.forScans(table.definition());
        return Arrays.stream(pushed)
                .filter(predicate -> predicates.allOf(predicate).isExact())
                .toArray(Predicate[]::new);
    }

    /** Nested columns are read whole. */
    @Override
    public void pruneColumns(StructType required) {
        Set<String> names = Set.copyOf(List.of(required.fieldNames()));
        columns = Stream.concat(
                        table.definition().columns().stream(),
                        Stream.of(
                                RowColumn.of(table.definition()).asColumn(),
                                PartColumn.of(table.definition()).asColumn()))
                .filter(column -> names.contains(column.name()))
                .toList();
    }

    @Override
    public Scan build() {
        Condition condition = Predicates.forScans(table.definition()).allOf(pushed);
        PartMatcher matcher = new PartMatcher(table.definition(), condition);
        List<Part> parts = PartColumn.of(table.definition()).select(read.parts(), pushed).stream()
                .filter(matcher::mayMatch)
                .toList();
        LinkedFiles.requirePresent(table, parts);
        return PartScan.of(read, columns, condition, parts);
    }
}
