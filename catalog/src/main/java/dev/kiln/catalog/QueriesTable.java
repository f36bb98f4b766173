package dev.kiln.catalog;

import dev.kiln.catalog.queries.QueryLog;
import dev.kiln.metadata.query.QueryRecord;
import dev.kiln.metadata.query.QueryUsage;
import java.util.stream.Stream;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.types.StructType;

/** {@code system.queries}: the running and recent queries of all processes, newest first. */
final class QueriesTable implements SystemTable {
    private static final StructType SCHEMA = StructType.fromDDL(
            "query_id string, user string, query string, state string, started_at timestamp, ms bigint, waited_ms bigint,"
                    + " rows_read bigint, bytes_read bigint, peak_memory_bytes bigint, view string, in_spark string, error string,"
                    + " client string, workload string, namespace string");

    @Override
    public String name() {
        return "queries";
    }

    @Override
    public StructType schema() {
        return SCHEMA;
    }

    @Override
    public boolean isOpenToAll() {
        return true;
    }

    @Override
    public Stream<Row> rows(Request request) {
        return QueryLog.of(request.warehouse()).list(request.spark(), QueryLog.confinedUser(request.spark())).stream()
                .map(QueriesTable::row);
    }

    private static Row row(QueryRecord query) {
        QueryUsage usage = query.usage();
        return RowFactory.create(
                query.id(),
                query.origin().user(),
                query.text(),
                query.state().toString(),
                query.startedAt(),
                query.elapsed().toMillis(),
                query.waited().toMillis(),
                usage.rowsRead(),
                usage.bytesRead(),
                usage.peakBytes() == 0 ? null : usage.peakBytes(),
                usage.views().isEmpty() ? null : String.join(", ", usage.views()),
                usage.inSpark().isEmpty() ? null : String.join("\n", usage.inSpark()),
                query.error(),
                query.origin().client(),
                query.origin().workload(),
                query.origin().namespace());
    }
}
