package dev.kiln.engine.part;

import dev.kiln.engine.Cancellation;
import dev.kiln.engine.Engine;
import dev.kiln.engine.FileTrees;
import dev.kiln.engine.InsertStream;
import dev.kiln.engine.WriteWatch;
import dev.kiln.engine.sql.Expr;
import dev.kiln.engine.sql.Literals;
import dev.kiln.engine.sql.Query;
import dev.kiln.engine.sql.Relation;
import dev.kiln.engine.sql.Sql;
import dev.kiln.engine.sql.TableShape;
import dev.kiln.error.ErrorCode;
import dev.kiln.error.KilnException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.LongConsumer;

/** Has the engine sort rows into parts. Every insert makes parts of its own, which last until this is closed. */
public final class PartBuilder implements AutoCloseable {
    private static final List<String> SETTINGS = List.of(
            // The part format that the older ClickHouse inside Gluten reads.
            "serialization_info_version = 'basic'",
            "string_serialization_version = 'single_stream'",
            "propagate_types_serialization_versions_to_nested_types = 0",
            "write_marks_for_substreams_in_compact_parts = 0",
            "auto_statistics_types = ''",
            "nullable_serialization_version = 'basic'",
            "map_serialization_version = 'basic'",
            "map_serialization_version_for_zero_level_parts = 'basic'",
            "packed_skip_index_max_bytes = 0",
            // The engine merges only when told to, so it must not wait for merges.
            "max_bytes_to_merge_at_max_space_in_pool = 0",
            "parts_to_delay_insert = 1000000",
            "parts_to_throw_insert = 1000000");

    /** The engine's own default for the size from which a part has files for each column. */
    private static final long MIN_WIDE_BYTES = 10L << 20;

    private static final long MIN_WIDE_BYTES_PER_COLUMN = 128L << 10;

    /**
     * How a part is laid out in files.
     *
     * @param dense whether it is compressed for size, and not for speed
     */
    public record Layout(long minWideBytesPerColumn, boolean dense) {
        /** Files for each column only if they would be large: a thousand columns make four thousand files to sync, and to link in each mount. */
        public static final Layout FEW_FILES = new Layout(MIN_WIDE_BYTES_PER_COLUMN, false);

        /** Files for each column as soon as the engine would make them, so that a reader can fetch some columns without the others. */
        public static final Layout SEPARATE_COLUMNS = new Layout(0, false);

        public Layout densely() {
            return new Layout(minWideBytesPerColumn, true);
        }

        private List<String> settingsFor(TableShape shape) {
            List<String> settings = new ArrayList<>(SETTINGS);
            settings.add("min_bytes_for_wide_part = "
                    + Math.max(
                            MIN_WIDE_BYTES,
                            minWideBytesPerColumn * shape.columns().size()));
            if (dense) {
                settings.add("default_compression_codec = 'ZSTD(9)'");
            }
            return settings;
        }
    }

    private final Engine engine;
    private final Cancellation cancellation;
    private final WriteWatch writes;
    private final ScratchTable table;
    private final Set<String> seen = new HashSet<>();

    private PartBuilder(Engine engine, Cancellation cancellation) {
        this.engine = engine;
        this.cancellation = cancellation;
        this.writes = new WriteWatch(engine);
        this.table = new ScratchTable(engine);
    }

    /** A builder to insert into, of parts that stay on a local disk. */
    public static PartBuilder empty(Engine engine, TableShape shape, Cancellation cancellation) {
        return empty(engine, shape, Layout.FEW_FILES, cancellation);
    }

    /** A builder to insert into. */
    public static PartBuilder empty(Engine engine, TableShape shape, Layout layout, Cancellation cancellation) {
        PartBuilder builder = new PartBuilder(engine, cancellation);
        try {
            engine.execute("CREATE TABLE " + builder.table.definition(shape, layout.settingsFor(shape)), cancellation);
            engine.execute("SYSTEM STOP MERGES " + Sql.of(builder.source()), cancellation);
            return builder;
        } catch (RuntimeException e) {
            builder.close();
            throw e;
        }
    }

    /**
     * A builder whose one part is the merge of stored parts, oldest first, which stay as they are. The merge streams, so its
     * memory does not depend on their size.
     */
    public static PartBuilder merging(
            Engine engine, TableShape shape, List<PartFiles> parts, Layout layout, Cancellation cancellation) {
        PartBuilder builder = new PartBuilder(engine, cancellation);
        LinkedParts links = new LinkedParts(builder.table, parts);
        try {
            links.attach(engine, shape.withDefaults(), layout.settingsFor(shape), cancellation);
            builder.optimize();
            return builder;
        } catch (RuntimeException e) {
            builder.close();
            throw e instanceof KilnException known
                    ? known.code().error(links.withStoredNames(known.getMessage()), e)
                    : e;
        }
    }

    /** The table that holds everything inserted so far. Read it only after {@link #requireWhole} or {@link #parts}. */
    public Relation.EngineTable source() {
        return table.source();
    }

    public InsertStream openInsert() {
        return engine.insertInto(table.source(), cancellation);
    }

    /** Inserts a query's result, whose columns are taken by position, and reports now and then how far it has read. */
    public void insert(Query rows, int threads, LongConsumer rowsRead) {
        try {
            engine.execute(
                    "INSERT INTO " + Sql.of(table.source()) + " " + Sql.withSettings(rows, threads)
                            + ", max_insert_threads = " + threads + ", insert_null_as_default = 0",
                    cancellation,
                    progress -> rowsRead.accept(progress.rows()));
        } catch (KilnException e) {
            throw writes.explain(e);
        }
    }

    /** Merges everything inserted so far into one part. */
    public void mergeAll() {
        engine.execute("SYSTEM START MERGES " + Sql.of(source()), cancellation);
        optimize();
    }

    /** Whether a part of a table with {@link TableShape.Versions} has one row for each of its keys. */
    public boolean hasDistinctKeys(BuiltPart part, int threads) {
        Query keys = Query.from(new Relation.Final(source()))
                .select(List.of(Expr.call("count")))
                .where(MountedParts.partIsAmong(List.of(Literals.string(part.name()))));
        return Long.parseLong(engine.execute(Sql.withSettings(keys, threads), cancellation)
                        .strip())
                == part.rows();
    }

    /** Returns the names of the parts made since the last call. */
    public List<String> newPartNames() {
        try {
            return FileTrees.list(table.directory()).stream()
                    .map(path -> path.getFileName().toString())
                    .filter(name -> name.startsWith("all_") && seen.add(name))
                    .toList();
        } catch (IOException e) {
            throw ErrorCode.STORAGE_FAILED.error(
                    "Cannot list the engine's directory " + table.directory() + ": " + e, e);
        }
    }

    /** Fails if any of the parts may be short, of which the engine itself says nothing. */
    public void requireWhole() {
        writes.requireNoneFailed();
    }

    /** Fails unless they are whole. */
    public List<BuiltPart> parts() {
        requireWhole();
        String sql = "SELECT name, rows, marks FROM system.parts WHERE database = '" + Engine.DATABASE
                + "' AND table = '" + table.source().name() + "' AND active ORDER BY min_block_number";
        return engine.execute(sql, cancellation)
                .lines()
                .map(line -> line.split("\t", -1))
                .map(part -> new BuiltPart(
                        part[0], table.directory().resolve(part[0]), Long.parseLong(part[1]), Long.parseLong(part[2])))
                .toList();
    }

    @Override
    public void close() {
        table.close();
    }

    private void optimize() {
        try {
            engine.execute(
                    "OPTIMIZE TABLE " + Sql.of(source()) + " FINAL SETTINGS optimize_throw_if_noop = 1",
                    this::stopMergeIfCancelled);
        } catch (KilnException e) {
            throw writes.explain(e);
        }
    }

    /** Killing the statement does not end its merge. */
    private boolean stopMergeIfCancelled() {
        boolean cancelled = cancellation.isRequested() || Thread.currentThread().isInterrupted();
        if (cancelled) {
            engine.executeToEnd("SYSTEM STOP MERGES " + Sql.of(source()));
        }
        return cancelled;
    }
}
