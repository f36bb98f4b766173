package dev.kiln.server.insert;

import dev.kiln.bridge.write.SmallInsert;
import dev.kiln.metadata.TableName;
import dev.kiln.server.access.Refusal;
import dev.kiln.server.http.Call;
import dev.kiln.server.http.JsonValue;
import dev.kiln.server.session.Backend;
import dev.kiln.table.store.PinnedTable;
import dev.kiln.table.store.Request;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Semaphore;
import java.util.stream.IntStream;
import org.apache.commons.codec.digest.DigestUtils;
import org.apache.spark.sql.catalyst.InternalRow;

/** {@code POST /table/rows}. */
public final class RowsRoute {
    private static final String ROWS = "rows";
    private static final String REQUEST_ID = "request_id";

    /** Each holds one of the HTTP server's 250 threads, which a table that is held up must not use up. */
    private static final int MOST_AT_ONCE = 160;

    private final Backend backend;
    private final InsertQueue queue;
    private final Semaphore places = new Semaphore(MOST_AT_ONCE);

    public RowsRoute(Backend backend, InsertQueue queue) {
        this.backend = backend;
        this.queue = queue;
    }

    public void insert(Call call, TableName name) {
        if (!places.tryAcquire()) {
            throw busy(name);
        }
        try {
            SmallInsert insert = backend.spark().withActive(() -> read(call, name));
            call.reply(queue.write(insert, () -> {}).orElseThrow(() -> busy(name)));
        } finally {
            places.release();
        }
    }

    private SmallInsert read(Call call, TableName name) {
        JsonValue body = call.body().only(ROWS, REQUEST_ID);
        List<Set<String>> fields = body.field(ROWS).items().stream()
                .map(row -> row.fields().keySet())
                .toList();
        List<String> objects = JsonRows.itemsOf(call.bytes(), ROWS);
        // The text stays the same when a default such as current_timestamp(), or a new column, changes the rows.
        Optional<Request> request = body.optional(REQUEST_ID)
                .map(id -> new Request(id.text(), "JSON " + DigestUtils.sha256Hex(String.join(",", objects))));
        PinnedTable table = backend.pin(name);
        table.requireWritable();
        JsonRows rows = new JsonRows(backend, table);
        Iterator<InternalRow> decoded = IntStream.range(0, objects.size())
                .mapToObj(index -> rows.decode(objects.get(index), fields.get(index), index))
                .iterator();
        return SmallInsert.of(table, decoded, Optional.empty())
                .orElseThrow(() -> Refusal.Reason.TOO_LARGE.because(
                        "An insert into " + name + " may have " + SmallInsert.MAX_ROWS + " rows, which take "
                                + (SmallInsert.MAX_BYTES >> 20) + " MiB with all their columns. Send fewer at a time."))
                .knownAs(request);
    }

    private static Refusal busy(TableName name) {
        return Refusal.Reason.TOO_MANY_REQUESTS.because(
                "Too many inserts are waiting for their commits. Nothing was written to " + name
                        + "; send it again later.");
    }
}
