package dev.kiln.loader.table;

import dev.kiln.catalog.TableTarget;
import dev.kiln.error.ErrorCode;
import dev.kiln.metadata.Names;
import java.util.List;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.catalyst.analysis.NoSuchTableException;

/** {@code SHOW COLUMNS} and {@code ANALYZE TABLE}. */
public record TableReports(TableTarget target) {
    public List<Row> columns() {
        return columnNames().stream().map(RowFactory::create).toList();
    }

    /** Every commit records the statistics of its parts, so all that is left to do is to check the names. */
    public List<Row> analyze(List<String> columns) {
        List<String> known = columnNames().stream().map(Names::key).toList();
        for (String column : columns) {
            if (!known.contains(Names.key(column))) {
                throw ErrorCode.INVALID_SQL.error("Cannot analyze " + target + ": it has no column " + column
                        + ". SHOW COLUMNS lists those that it has.");
            }
        }
        return List.of();
    }

    @SuppressWarnings("deprecation")
    private List<String> columnNames() {
        try {
            return List.of(
                    target.catalog().loadTable(target.identifier()).schema().fieldNames());
        } catch (NoSuchTableException e) {
            return ExceptionUtils.rethrow(e);
        }
    }
}
