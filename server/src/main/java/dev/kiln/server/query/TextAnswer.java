package dev.kiln.server.query;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kiln.server.guard.QueryGuard;
import dev.kiln.server.output.Result;
import dev.kiln.server.sql.RowText;
import dev.kiln.server.sql.Rows;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.spark.sql.execution.ExplainMode;
import org.apache.spark.sql.execution.QueryExecution;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** Runs a query for an answer through HTTP, whose rows are text and are cut to a number and a size. */
final class TextAnswer {
    /** An answer shows so little that there is no use in holding more. */
    private static final long MOST_STORED = 1L << 30;

    private TextAnswer() {}

    static QueryResult of(QueryGuard guard, QueryRequest request, QueryLimits limits) {
        long started = System.nanoTime();
        // One row more tells whether there are others.
        QueryExecution query = guard.query(request.sql(), request.limit() + 1);
        String plan = request.withPlan()
                ? query.explainString(ExplainMode.fromString("simple")).strip()
                : null;
        StructType schema = query.analyzed().schema();
        try (Rows rows = Rows.fetchWithin(query, Math.min(MOST_STORED, limits.stored()))) {
            List<List<@Nullable String>> kept = firstOf(
                    RowText.result(
                            rows,
                            schema,
                            query.sparkSession().sessionState().conf().sessionLocalTimeZone()),
                    request.limit(),
                    limits.bytes());
            return new QueryResult(
                    Arrays.stream(schema.fields())
                            .map(field -> new QueryResult.Column(
                                    field.name(), field.dataType().catalogString()))
                            .toList(),
                    kept,
                    kept.size() < rows.count(),
                    Math.round((System.nanoTime() - started) / 1e5) / 10.0,
                    plan);
        }
    }

    private static List<List<@Nullable String>> firstOf(Result result, int mostRows, long mostBytes) {
        List<List<@Nullable String>> kept = new ArrayList<>();
        long bytes = 0;
        for (List<@Nullable String> row : result.rows()) {
            for (String value : row) {
                bytes += 1 + (value == null ? 0 : value.getBytes(UTF_8).length);
            }
            if (kept.size() == mostRows || bytes > mostBytes) {
                break;
            }
            kept.add(row);
        }
        return kept;
    }
}
