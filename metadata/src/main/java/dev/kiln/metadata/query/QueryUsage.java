package dev.kiln.metadata.query;

import java.util.List;
import java.util.stream.Stream;

/**
 * What a query took, and how it was answered.
 *
 * @param peakBytes the most memory that one of its tasks was seen to hold
 * @param views the materialized views that answered in place of tables
 * @param inSpark what the engine did not do, each with the reason
 */
public record QueryUsage(long rowsRead, long bytesRead, long peakBytes, List<String> views, List<String> inSpark) {
    public static final QueryUsage NONE = new QueryUsage(0, 0, 0, List.of(), List.of());

    private static final int MAX_TEXTS = 10;
    private static final int MAX_CHARACTERS = 500;

    public QueryUsage {
        views = bounded(views);
        inSpark = bounded(inSpark);
    }

    public static QueryUsage ofPeak(long bytes) {
        return new QueryUsage(0, 0, bytes, List.of(), List.of());
    }

    public QueryUsage plus(QueryUsage more) {
        return new QueryUsage(
                rowsRead + more.rowsRead,
                bytesRead + more.bytesRead,
                Math.max(peakBytes, more.peakBytes),
                Stream.concat(views.stream(), more.views.stream()).toList(),
                Stream.concat(inSpark.stream(), more.inSpark.stream()).toList());
    }

    private static List<String> bounded(List<String> texts) {
        return texts.stream()
                .map(text -> text.substring(0, Math.min(text.length(), MAX_CHARACTERS)))
                .distinct()
                .limit(MAX_TEXTS)
                .toList();
    }
}
