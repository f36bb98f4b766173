package dev.kiln.bridge.scan;

import dev.kiln.table.condition.Condition;
import dev.kiln.table.definition.TableColumn;
import dev.kiln.table.log.Part;
import dev.kiln.table.store.PinnedTable;
import dev.kiln.table.types.StoredTypes;
import java.util.List;
import org.apache.spark.sql.catalyst.util.CharVarcharUtils;
import org.apache.spark.sql.connector.read.Batch;
import org.apache.spark.sql.connector.read.Statistics;
import org.apache.spark.sql.connector.read.SupportsReportStatistics;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.types.UserDefinedType;

/** A read of some columns of the parts that a condition leaves. Spark tests the condition again on what it gives. */
public interface PartScan extends Batch, SupportsReportStatistics {
    static PartScan of(TableRead read, List<TableColumn> columns, Condition condition, List<Part> parts) {
        return switch (read.table().definition().format()) {
            case MERGETREE -> new MergeTreeScan(read, columns, condition, parts);
            case PARQUET, DELTA -> new ParquetScan(read, columns, condition, parts);
        };
    }

    TableRead read();

    default PinnedTable table() {
        return read().table();
    }

    List<TableColumn> columns();

    List<Part> parts();

    /** Such as {@code p.db.t@v7, 3 of 40 parts}. */
    default String describeParts() {
        return read() + ", " + parts().size() + " of "
                + table().snapshot().parts().size() + " parts" + (Part.anyMasked(parts()) ? ", masked" : "")
                + (read().choosesVersions() ? ", latest versions" : "");
    }

    @Override
    default StructType readSchema() {
        return CharVarcharUtils.replaceCharVarcharWithStringInSchema(
                new StructType(columns().stream().map(TableColumn::field).toArray(StructField[]::new)));
    }

    @Override
    default Batch toBatch() {
        return this;
    }

    default boolean hasCustomTypes() {
        return StoredTypes.contains(readSchema(), UserDefinedType.class::isInstance);
    }

    @Override
    default ColumnarSupportMode columnarSupportMode() {
        return hasCustomTypes() ? ColumnarSupportMode.UNSUPPORTED : ColumnarSupportMode.SUPPORTED;
    }

    @Override
    default Statistics estimateStatistics() {
        return new ScanStatistics(columns(), parts());
    }
}
