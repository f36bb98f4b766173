package dev.kiln.table.journal;

import dev.kiln.table.store.Transaction;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.SparkSession;

/**
 * A journal whose lines are too many for the driver, and have no order. Executors read and write them.
 *
 * @param added those that are yet to be stored
 */
public record BulkLines(Optional<Kept> kept, Optional<Dataset<String>> added) {
    public static final BulkLines EMPTY = new BulkLines(Optional.empty(), Optional.empty());

    public record Kept(Journal journal, JournalFiles files) {
        private Dataset<String> lines(SparkSession spark) {
            JournalFiles directory = files;
            List<String> names =
                    journal.segments().stream().map(Journal.Segment::file).toList();
            JavaRDD<String> lines = JavaSparkContext.fromSparkContext(spark.sparkContext())
                    .parallelize(names, names.size())
                    .flatMap(name -> directory.lines(name).iterator());
            return spark.createDataset(lines.rdd(), Encoders.STRING());
        }
    }

    public static BulkLines of(Journal journal, JournalFiles files) {
        return journal.equals(Journal.EMPTY)
                ? EMPTY
                : new BulkLines(Optional.of(new Kept(journal, files)), Optional.empty());
    }

    public BulkLines plus(Dataset<String> lines) {
        return new BulkLines(kept, Optional.of(added.map(lines::union).orElse(lines)));
    }

    public Dataset<String> lines(SparkSession spark) {
        return Stream.concat(kept.map(stored -> stored.lines(spark)).stream(), added.stream())
                .reduce(Dataset::union)
                .orElseGet(() -> spark.emptyDataset(Encoders.STRING()));
    }

    /** Writes the added lines. */
    public BulkLines storedBy(Transaction transaction) {
        if (added.isEmpty()) {
            return this;
        }
        JournalFiles files = JournalFiles.of(transaction.table());
        String writer = transaction.writer().id();
        List<Journal.Segment> written = added.get()
                .javaRDD()
                .mapPartitions(lines -> files.writeAll(writer, lines).iterator())
                .collect();
        return of(kept.map(Kept::journal).orElse(Journal.EMPTY).plusFiles(written, transaction), files);
    }
}
