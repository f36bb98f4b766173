package dev.kiln.engine;

import dev.kiln.engine.sql.Query;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/**
 * How the engine starts.
 *
 * @param memoryBytes the cap on everything that the engine allocates, which is outside the Java heap
 * @param scratchRoot where the engine makes its own directory
 * @param concurrency how many statements are expected to run at once
 * @param favoursShort whether a statement that has run for a while goes on in the {@link Background}
 */
public record EngineSettings(Path library, long memoryBytes, Path scratchRoot, int concurrency, boolean favoursShort) {
    private static final long MIB = 1 << 20;

    /** What statements may allocate before a busy machine has got round to purging freed pages. */
    private static final long ROOM_WHILE_PURGING = 300 * MIB;

    /** Below this cap, queries and writes need all of it. */
    private static final long LEAST_FOR_CACHE = 2048 * MIB;

    private static final long LEAST_FOR_QUERY = 128 * MIB;

    /** What is set aside for the {@link BlockCache}. */
    long cacheBytes() {
        return memoryBytes < LEAST_FOR_CACHE ? 0 : memoryBytes / 4;
    }

    /** The server's configuration. Without one of our own, the engine loads any config.xml in the working directory. */
    String serverConfiguration() {
        return """
               <clickhouse>
                 <max_server_memory_usage>%1$s</max_server_memory_usage>
                 <memory_worker_use_cgroup>0</memory_worker_use_cgroup>
                 <!-- Freed pages count against the cap until purged, and by default so does a guess at growth. -->
                 <memory_worker_purge_total_memory_threshold_ratio>%5$s</memory_worker_purge_total_memory_threshold_ratio>
                 <memory_worker_rss_speculative_reserve_ratio>0</memory_worker_rss_speculative_reserve_ratio>
                 <mark_cache_size>%2$s</mark_cache_size>
                 <primary_index_cache_size>%2$s</primary_index_cache_size>
                 <index_mark_cache_size>%3$s</index_mark_cache_size>
                 <parquet_metadata_cache_size>%3$s</parquet_metadata_cache_size>
                 <uncompressed_cache_size>%4$s</uncompressed_cache_size>
                 <max_table_size_to_drop>0</max_table_size_to_drop>
                 %6$s
               </clickhouse>
               """.formatted(
                        memoryBytes,
                        memoryBytes / 16,
                        memoryBytes / 64,
                        cacheBytes(),
                        Math.min(0.7, 1 - (double) ROOM_WHILE_PURGING / memoryBytes),
                        // A thread that is kept would bring its priority to the next statement.
                        favoursShort ? "<max_thread_pool_free_size>0</max_thread_pool_free_size>" : "");
    }

    /**
     * Further settings for a query, which may fill as much of the memory as it has of the cores.
     *
     * @param cached how much it may add to the cache, which the engine counts as the query's own
     */
    String spillSettings(Query query, Resources resources, long cached) {
        long most = Math.max(LEAST_FOR_QUERY, (long) (workingBytes() * resources.mostMemory()));
        long share = Math.min(most, shareOf(workingBytes(), resources.cores()));
        // What is left over is for its neighbours.
        long limit = Math.min(most, Math.max(share, workingBytes() / 3) / 4 * 3);
        return ", " + groupingWithin(share, cached) + ", max_bytes_before_external_sort = " + share / 4
                + ", max_bytes_before_external_join = " + share / (2 + Math.max(2, query.joins()))
                + (query.holdsRows() ? ", max_memory_usage = " + (limit + cached) : "");
    }

    long shareOf(long bytes, int threads) {
        return bytes / concurrency * Math.min(threads, concurrency);
    }

    private long workingBytes() {
        return memoryBytes - cacheBytes();
    }

    /**
     * An aggregate must peak at half of its share, because what it frees by spilling counts against the cap until a
     * background thread has purged it. It looks at its size only after growing, which it does by doubling, in steps of up
     * to 128 MiB, and it can spill only once its hash table has two levels.
     */
    private static String groupingWithin(long share, long cached) {
        long threshold = share / 3 - Math.min(share / 6, 64 * MIB);
        return "max_bytes_before_external_group_by = " + (threshold + cached)
                + ", group_by_two_level_threshold_bytes = " + Math.min(threshold, 48 * MIB);
    }

    /** The settings of every connection. */
    List<String> sessionSettings() {
        return Stream.concat(executionSettings().stream(), OptimizerSettings.IN_FORCE.stream())
                .toList();
    }

    private List<String> executionSettings() {
        long share = workingBytes() / concurrency;
        return List.of(
                "session_timezone = 'UTC'",
                "fsync_metadata = 0",
                "allow_suspicious_low_cardinality_types = 1",
                // Planning declines large expressions, but cannot for a subquery's result or for a join's keys.
                "max_query_size = 0",
                "max_ast_elements = 0",
                "max_parser_backtracks = 0",
                "max_parser_depth = 2000",
                "max_expanded_ast_elements = 1000000000",
                "format_binary_max_string_size = 0",
                "format_binary_max_array_size = 0",
                // A mapped file that shrinks raises a signal that would end the JVM.
                "storage_file_read_method = 'pread'",
                // Parts are on local disks, where handing each read to another thread costs more than it saves.
                "local_filesystem_read_method = 'pread'",
                "joined_subquery_requires_alias = 0",
                // The engine takes every granule to be as large as one may be.
                "merge_tree_max_bytes_to_use_cache = " + (1L << 50),
                // Each of these would let an answer differ from Spark's.
                "enable_positional_arguments = 0",
                "join_use_nulls = 1",
                "precise_float_parsing = 1",
                // Sorting a block and writing it as a part takes several times its size.
                // The block size allows for that, so the engine need not drop threads as it would below 4 GiB each.
                "max_insert_threads_min_free_memory_per_thread = 0",
                "max_threads_min_free_memory_per_thread = 0",
                "async_insert = 0",
                "min_insert_block_size_rows = 16000000",
                "min_insert_block_size_bytes = " + Math.max(8 * MIB, Math.min(512 * MIB, share / 8)),
                // Parsing a whole block at once would double a column's buffer again and again, to several times its
                // size.
                "max_insert_block_size_bytes = " + 4 * MIB,
                "input_format_parquet_memory_high_watermark = " + share / 8,
                groupingWithin(share, 0),
                "max_bytes_before_external_sort = " + share / 3,
                "max_bytes_ratio_before_external_join = 0",
                // A join that spills has several buffers for each of its many files, which at the default 1 MiB outgrow
                // the join.
                "temporary_files_buffer_size = 65536",
                // A sort that spills holds a block of each of its files at the end.
                "prefer_external_sort_block_bytes = " + MIB / 2,
                "max_bytes_ratio_before_external_sort = 0");
    }
}
