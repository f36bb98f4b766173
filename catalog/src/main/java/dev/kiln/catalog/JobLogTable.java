package dev.kiln.catalog;

import dev.kiln.table.store.Warehouse;
import java.util.stream.Stream;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.types.StructType;

/** {@code system.job_log}: the lines of all jobs' logs. */
final class JobLogTable implements SystemTable {
    private static final StructType SCHEMA =
            StructType.fromDDL("job_id string, line bigint, logged_at timestamp, step string, message string");

    @Override
    public String name() {
        return "job_log";
    }

    @Override
    public StructType schema() {
        return SCHEMA;
    }

    @Override
    public Stream<Row> rows(Request request) {
        Warehouse warehouse = request.warehouse();
        return warehouse.metastore().jobs().logs().entrySet().stream()
                .flatMap(job -> job.getValue().stream()
                        .map(line -> RowFactory.create(
                                job.getKey(), line.number(), line.at(), line.step(), line.message())));
    }
}
