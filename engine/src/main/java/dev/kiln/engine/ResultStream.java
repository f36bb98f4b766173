package dev.kiln.engine;

import com.sun.jna.Pointer;
import dev.kiln.engine.sql.Query;
import dev.kiln.engine.wire.Block;
import dev.kiln.engine.wire.BlockReader;
import dev.kiln.error.ErrorCode;
import dev.kiln.error.KilnException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The rows of a running query. It ends only when the query has: a failed or cancelled one throws.
 *
 * <p>A result that is expected to be small is first asked for in one piece, which is quicker and is the only way to
 * learn exactly what was read. If it proves large, the query starts again as a stream.
 */
public final class ResultStream implements AutoCloseable {
    private static final long MAX_ONE_PIECE_BYTES = 8L << 20;

    private final ConnectionPool pool;
    private final Cancellation cancellation;
    private final String sql;
    private final boolean onlyPassesRowsOn;

    private boolean inOnePiece;

    /** Null once it has been asked, or if the query cannot spill. */
    private @Nullable WriteWatch spills;

    private @Nullable Connection connection;
    private @Nullable Pointer stream;
    private byte[] buffer = new byte[0];
    private BlockReader blocks = new BlockReader(buffer, 0);
    private ReadProgress counted = ReadProgress.NONE;
    private ReadProgress sampled = ReadProgress.NONE;
    private ReadProgress returned = ReadProgress.NONE;
    private boolean ended;
    private boolean closed;

    ResultStream(
            ConnectionPool pool,
            Query query,
            String sql,
            boolean expectedSmall,
            @Nullable WriteWatch spills,
            Cancellation cancellation) {
        this.pool = pool;
        this.sql = sql;
        this.onlyPassesRowsOn = query.groupBy().isEmpty() && query.from().depth() == 0;
        this.inOnePiece = expectedSmall;
        this.spills = spills;
        this.cancellation = cancellation;
    }

    /** Returns the next block that has rows, which invalidates the one before. */
    public Optional<Block> next() {
        while (blocks.hasNext() || !ended) {
            if (closed) {
                throw EngineErrors.cancelled();
            }
            if (!blocks.hasNext()) {
                fetchMore();
                continue;
            }
            Block block = blocks.next();
            if (block.rows() > 0) {
                returned = returned.plus(new ReadProgress(block.rows(), 0));
                return Optional.of(block);
            }
        }
        return Optional.empty();
    }

    /** Whether a failure of {@link #next} was for lack of memory and came before any row, so the query can start again. */
    public boolean canRunAgainAfter(KilnException failure) {
        return returned.rows() == 0 && EngineErrors.isOutOfMemory(failure.getMessage());
    }

    /** Exact for a result in one piece. For a stream it is a lower bound: the engine counts only during a fetch. */
    public ReadProgress progress() {
        return counted.atLeast(sampled).atLeast(inOnePiece || !onlyPassesRowsOn ? ReadProgress.NONE : returned);
    }

    /** Throws if the rows so far cannot be trusted, which a reader that stops early would not learn otherwise. */
    @Override
    public void close() {
        release();
        requireWholeSpills();
    }

    private void requireWholeSpills() {
        WriteWatch watch = spills;
        spills = null;
        if (watch != null) {
            watch.requireNoneFailed();
        }
    }

    private void release() {
        closed = true;
        Connection borrowed = connection;
        connection = null;
        if (borrowed != null) {
            pool.giveBack(borrowed);
        }
    }

    private void fetchMore() {
        try {
            Connection borrowed = connection == null ? pool.borrow() : connection;
            connection = borrowed;
            int length = borrowed.call(
                    () -> inOnePiece ? fetchAll(borrowed) : fetch(borrowed),
                    cancellation,
                    sample -> sampled = sampled.atLeast(sample));
            if (inOnePiece || length == 0) {
                ended = true;
                requireWholeSpills();
            }
            blocks = new BlockReader(buffer, length);
        } catch (RuntimeException e) {
            release();
            ended = false;
            WriteWatch watch = spills;
            spills = null;
            throw watch != null && e instanceof KilnException known ? watch.explain(known) : e;
        }
    }

    private int fetchAll(Connection connection) {
        LibChdb library = connection.library();
        Pointer result =
                library.chdb_query(connection.handle(), sql + ", max_result_bytes = " + MAX_ONE_PIECE_BYTES, "Native");
        if (!EngineErrors.isResultTooLarge(library.chdb_result_error(result))) {
            return take(connection, result);
        }
        library.chdb_destroy_query_result(result);
        connection.drain();
        inOnePiece = false;
        return fetch(connection);
    }

    private int fetch(Connection connection) {
        if (stream == null) {
            stream = start(connection);
        }
        return take(connection, connection.library().chdb_stream_fetch_result(connection.handle(), stream));
    }

    private int take(Connection connection, Pointer fetched) {
        LibChdb library = connection.library();
        return connection.consume(fetched, result -> {
            counted = counted.plus(new ReadProgress(
                    library.chdb_result_storage_rows_read(result), library.chdb_result_storage_bytes_read(result)));
            int length = fittingHeap(library.chdb_result_length(result));
            if (length > buffer.length) {
                buffer = new byte[Math.max(length, length + length / 8)];
            }
            if (length > 0) {
                library.chdb_result_buffer(result).read(0, buffer, 0, length);
            }
            return length;
        });
    }

    private static int fittingHeap(long bytes) {
        if (bytes > Math.min(Runtime.getRuntime().maxMemory() / 4, Integer.MAX_VALUE / 2)) {
            throw ErrorCode.LIMIT_EXCEEDED.error("One batch of the result takes " + (bytes >> 20)
                    + " MiB, which is too much for Java's heap. Select shorter values, or give Java more memory.");
        }
        return (int) bytes;
    }

    private Pointer start(Connection connection) {
        LibChdb library = connection.library();
        Pointer started = library.chdb_stream_query(connection.handle(), sql, "Native");
        connection.onStreamEnd(() -> {
            if (!ended) {
                library.chdb_stream_cancel_query(connection.handle(), started);
                connection.noteUnfinished();
            }
            library.chdb_destroy_query_result(started);
        });
        EngineErrors.throwIfPresent(library.chdb_result_error(started));
        return started;
    }
}
