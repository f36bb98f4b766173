package dev.kiln.bridge.scan;

import dev.kiln.table.definition.TableColumn;
import dev.kiln.table.definition.TableDefinition;
import dev.kiln.table.log.Part;
import dev.kiln.table.log.Snapshot;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.catalyst.expressions.MetadataAttribute;
import org.apache.spark.sql.connector.catalog.MetadataColumn;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;

/**
 * The hidden column that numbers a table's stored rows from 0, part after part. Kiln's own statements find the rows to
 * mask by it, so a number means something only together with the parts of the snapshot that was read.
 */
public record RowColumn(String name) implements MetadataColumn {
    static final String PHYSICAL_NAME = "_kiln_row";

    public static RowColumn of(TableDefinition definition) {
        return new RowColumn(PartColumn.unusedName(PHYSICAL_NAME, definition));
    }

    /** The number of the first row of each part, by its path. */
    static Map<String, Long> startsIn(Snapshot snapshot) {
        Map<String, Long> starts = new HashMap<>();
        long start = 0;
        for (Part part : snapshot.parts()) {
            starts.put(part.path(), start);
            start += part.storedRows();
        }
        return starts;
    }

    static boolean isAmong(List<TableColumn> columns) {
        return columns.stream().anyMatch(column -> column.physicalName().equals(PHYSICAL_NAME));
    }

    @Override
    public DataType dataType() {
        return DataTypes.LongType;
    }

    @Override
    public boolean isNullable() {
        return false;
    }

    @Override
    public String comment() {
        return "The row's number among the stored rows of this version";
    }

    public TableColumn asColumn() {
        return new TableColumn(
                new StructField(name, dataType(), false, MetadataAttribute.metadata(name)), PHYSICAL_NAME);
    }
}
