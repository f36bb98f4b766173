package dev.kiln.bridge.change;

import dev.kiln.bridge.scan.PartColumn;
import dev.kiln.bridge.scan.PartScan;
import dev.kiln.bridge.scan.Reading;
import dev.kiln.bridge.scan.TableRead;
import dev.kiln.table.condition.Condition;
import dev.kiln.table.definition.TableColumn;
import dev.kiln.table.log.Part;
import dev.kiln.table.store.PinnedTable;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.sql.connector.expressions.Expressions;
import org.apache.spark.sql.connector.expressions.NamedReference;
import org.apache.spark.sql.connector.expressions.filter.Predicate;
import org.apache.spark.sql.connector.metric.CustomMetric;
import org.apache.spark.sql.connector.read.Batch;
import org.apache.spark.sql.connector.read.Statistics;
import org.apache.spark.sql.connector.read.SupportsReportStatistics;
import org.apache.spark.sql.connector.read.SupportsRuntimeV2Filtering;
import org.apache.spark.sql.types.StructType;

/** Gives every row of the parts that a row change replaces, tombstones too, or the keys that they hide would come back. Filters choose parts here, never rows. */
final class WholePartsScan implements SupportsRuntimeV2Filtering, SupportsReportStatistics {
    private final PinnedTable table;
    private final PartColumn partColumn;
    private List<Part> parts;

    WholePartsScan(PinnedTable table, List<Part> parts) {
        this.table = table;
        this.partColumn = PartColumn.of(table.definition());
        this.parts = parts;
    }

    List<Part> parts() {
        return parts;
    }

    /** Spark's search for matching rows would miss the keys that have only tombstones. */
    @Override
    public NamedReference[] filterAttributes() {
        return table.definition().replacing().isPresent() || TableRead.of(table).hidesTombstones()
                ? new NamedReference[0]
                : new NamedReference[] {Expressions.column(partColumn.name())};
    }

    @Override
    public void filter(Predicate[] predicates) {
        parts = partColumn.select(parts, predicates);
    }

    @Override
    public StructType readSchema() {
        return rows().readSchema();
    }

    @Override
    public Batch toBatch() {
        return rows();
    }

    @Override
    public ColumnarSupportMode columnarSupportMode() {
        return rows().columnarSupportMode();
    }

    @Override
    public CustomMetric[] supportedCustomMetrics() {
        return rows().supportedCustomMetrics();
    }

    @Override
    public Statistics estimateStatistics() {
        return rows().estimateStatistics();
    }

    @Override
    public String description() {
        return rows().describeParts() + ", whole";
    }

    private PartScan rows() {
        List<TableColumn> columns = Stream.concat(
                        table.definition().columns().stream(), Stream.of(partColumn.asColumn()))
                .toList();
        return PartScan.of(TableRead.of(table, Reading.LATEST), columns, Condition.always(true), parts);
    }
}
