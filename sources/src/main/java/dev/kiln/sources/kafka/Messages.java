package dev.kiln.sources.kafka;

import dev.kiln.compat.Frames;
import dev.kiln.sources.convert.Trace;
import dev.kiln.sources.convert.Typing;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;

/** Some of a topic's messages, which Spark's tasks read from the brokers at each evaluation. */
public final class Messages {
    /** A partition is divided between tasks only when each gets at least about this many offsets. */
    private static final long TASK_OFFSETS = 100_000;

    /** Each task makes a connection and a part, so small partitions share one, up to about this many offsets. */
    private static final long SHARED_TASK_OFFSETS = 1_000_000;

    private final SparkSession spark;
    private final boolean skipsTombstones;
    private final int partitions;
    private final boolean empty;
    private final Supplier<JavaRDD<Message>> all;

    private Messages(
            SparkSession spark,
            boolean skipsTombstones,
            int partitions,
            boolean empty,
            Supplier<JavaRDD<Message>> all) {
        this.empty = empty;
        this.spark = spark;
        this.skipsTombstones = skipsTombstones;
        this.partitions = partitions;
        this.all = all;
    }

    static Messages in(
            SparkSession spark, Topic topic, List<OffsetRange> ranges, KafkaOptions options, TombstoneGuard guard) {
        JavaSparkContext context = JavaSparkContext.fromSparkContext(spark.sparkContext());
        long total = OffsetRange.total(ranges);
        int cores = context.defaultParallelism();
        long most = Math.max(TASK_OFFSETS, total / cores + 1);
        List<List<OffsetRange>> tasks = OffsetRange.pack(
                ranges.stream().flatMap(range -> range.split(most)).toList(),
                Math.max(cores, total / SHARED_TASK_OFFSETS));
        return new Messages(
                spark,
                options.skipsTombstones(),
                ranges.size(),
                tasks.isEmpty(),
                // By their numbers, since Kryo cannot read an immutable list.
                () -> context.parallelize(
                                IntStream.range(0, tasks.size()).boxed().toList(), Math.max(1, tasks.size()))
                        .flatMap(task -> RangeReader.read(topic, tasks.get(task), options, guard)));
    }

    /** All that the topic holds at the time of an evaluation. */
    static Messages whenRead(SparkSession spark, String topic, KafkaOptions options) {
        return new Messages(
                spark,
                options.skipsTombstones(),
                1,
                false,
                () -> JavaSparkContext.fromSparkContext(spark.sparkContext())
                        .parallelize(List.of(topic), 1)
                        .flatMap(name -> {
                            Topic now = TopicReader.describe(name, options);
                            return RangeReader.read(now, now.partitions(), options, TombstoneGuard.NONE);
                        }));
    }

    /**
     * What is inside them, if they are Debezium's events.
     *
     * @param key the names of the columns that identify a row
     */
    public Messages unwrapped(Typing typing, List<String> key, DebeziumOptions options) {
        DebeziumEvents events = new DebeziumEvents(typing, key, partitions == 1, options);
        return new Messages(spark, false, partitions, empty, () -> rdd().flatMap(events::unwrap));
    }

    /** With the columns of {@link Trace}. */
    public Dataset<Row> rows(MessageFormat format) {
        JavaRDD<InternalRow> rows = rdd().map(format::toRow);
        return Frames.of(spark, rows.rdd(), format.schema());
    }

    /** The {@link #rows} of messages that were {@link #unwrapped}. Each that is bad also deletes the keys that it names. */
    public Dataset<Row> changes(MessageFormat format, Typing typing, List<String> key, DebeziumOptions options) {
        DebeziumEvents events = new DebeziumEvents(typing, key, partitions == 1, options);
        JavaRDD<InternalRow> rows = rdd().flatMap(message -> {
            InternalRow row = format.toRow(message);
            return format.isGood(row)
                    ? List.of(row).iterator()
                    : Stream.concat(
                                    Stream.of(row),
                                    events.removalsFor(message)
                                            .map(format::toRow)
                                            .filter(format::isGood))
                            .iterator();
        });
        return Frames.of(spark, rows.rdd(), format.schema());
    }

    /** Whether it is known that there is no offset to read. */
    public boolean isEmpty() {
        return empty;
    }

    JavaRDD<Message> rdd() {
        return skipsTombstones ? all.get().filter(message -> message.value() != null) : all.get();
    }
}
