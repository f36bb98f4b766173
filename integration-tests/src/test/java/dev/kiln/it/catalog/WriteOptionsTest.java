package dev.kiln.it.catalog;

import static org.apache.spark.sql.functions.col;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.kiln.it.KilnSpark;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.apache.spark.sql.DataFrameWriter;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Each write must leave what it leaves in a Delta table. */
class WriteOptionsTest extends KilnSpark {
    private static final String START = "SELECT id, id % 3 AS p, named_struct('a', 1, 'b', 2) AS s FROM range(6)";

    @Test
    void theOptionsMeanWhatTheyDoInDelta(@TempDir Path directory) {
        SparkSession delta = deltaSession();
        delta.sql(START).write().format("delta").partitionBy("p").save(directory.toString());
        sql("CREATE TABLE t PARTITIONED BY (p) AS " + START);
        Map<String, UnaryOperator<DataFrameWriter<Row>>> writes = new LinkedHashMap<>();
        writes.put(
                "SELECT 1L AS p, 10L AS id", writer -> writer.mode("overwrite").option("replaceWhere", "p = 1"));
        writes.put(
                "SELECT 4L AS id, 0L AS p",
                writer -> writer.mode("overwrite").option("replaceWhere", "id BETWEEN 2 AND 4"));
        writes.put(
                "SELECT 20L AS id, 2L AS p",
                writer -> writer.mode("overwrite").option("partitionOverwriteMode", "dynamic"));
        writes.put(
                "SELECT 'x' AS more, 0L AS p, named_struct('b', 8, 'a', 7) AS s",
                writer -> writer.mode("append").option("mergeSchema", true));
        writes.put("SELECT 30L AS id, 1L AS p", writer -> writer.mode("append").option("replaceWhere", "p = 0"));
        writes.put(
                "SELECT a.id, a.p FROM (SELECT id, id % 3 AS p FROM range(9)) a JOIN (SELECT id * 3 AS id FROM range(2)) b USING (id)",
                writer -> writer.mode("overwrite").option("replaceWhere", "p = 0"));
        writes.put(
                "SELECT 5L AS p, 1.5D AS last",
                writer -> writer.mode("overwrite").option("MERGESCHEMA", true));
        writes.forEach((query, options) -> {
            options.apply(delta.sql(query).write().format("delta")).save(directory.toString());
            options.apply(spark.sql(query).write()).saveAsTable("t");
            assertThat(rows("TABLE t"))
                    .as(query)
                    .containsExactlyInAnyOrderElementsOf(
                            rows(delta.read().format("delta").load(directory.toString())));
        });
        assertThat(rows("SHOW PARTITIONS t")).containsExactly("p=5");
    }

    @Test
    void everyWriterTakesThem() throws Exception {
        spark.sql(START)
                .drop("s")
                .write()
                .format("mergetree")
                .partitionBy("p")
                .mode("overwrite")
                .option("replaceWhere", "p < 9")
                .saveAsTable("t");
        spark.sql("SELECT 10L, 1L")
                .write()
                .mode("overwrite")
                .option("partitionOverwriteMode", "dynamic")
                .insertInto("t");
        spark.sql("SELECT 20L AS id, 2L AS p, 'x' AS more")
                .writeTo("t")
                .option("mergeSchema", "true")
                .overwrite(col("p").equalTo(2));
        assertThat(rows("TABLE t")).containsExactlyInAnyOrder("0|0|NULL", "3|0|NULL", "10|1|NULL", "20|2|x");
        sql("SET spark.sql.sources.partitionOverwriteMode = dynamic");
        spark.sql("SELECT 30L AS id, 0L AS p")
                .write()
                .mode("overwrite")
                .option("mergeSchema", true)
                .saveAsTable("t");
        assertThatThrownBy(() -> spark.table("t")
                        .limit(1)
                        .writeTo("t")
                        .option("partitionOverwriteMode", "static")
                        .overwritePartitions())
                .hasMessageContaining("Keep one");
        assertThat(rows("SELECT id FROM t")).containsExactlyInAnyOrder("10", "20", "30");
        spark.range(1)
                .write()
                .format("mergetree")
                .mode("overwrite")
                .option("overwriteSchema", true)
                .saveAsTable("t");
        assertThat(rows("TABLE t")).containsExactly("0");
    }

    @Test
    void aWriteThatIsRefusedChangesNothing() {
        sql("CREATE TABLE t PARTITIONED BY (p) AS " + START);
        Map<String, Map<String, String>> refusals = Map.of(
                "does not meet replaceWhere", Map.of("replaceWhere", "p = 1"),
                "nope", Map.of("replaceWhere", "nope = 1"),
                "Keep one", Map.of("replaceWhere", "p = 0", "partitionOverwriteMode", "dynamic"),
                "cannot be 'sometimes'", Map.of("partitionOverwriteMode", "sometimes"),
                "txnAppId", Map.of("mergeSchema", "true", "txnAppId", "a"));
        refusals.forEach((words, options) -> assertThatThrownBy(() -> spark.sql(START)
                        .write()
                        .mode("overwrite")
                        .options(options)
                        .saveAsTable("t"))
                .hasStackTraceContaining(words));
        assertThatThrownBy(() -> spark.sql(START)
                        .withColumn("more", col("p"))
                        .write()
                        .mode("append")
                        .saveAsTable("t"))
                .hasMessageContaining("more");
        assertThatThrownBy(() -> spark.sql("SELECT 1 AS more, array(1) AS id")
                        .write()
                        .mode("append")
                        .option("mergeSchema", true)
                        .saveAsTable("t"))
                .hasMessageContaining("id");
        assertThat(table("t").snapshot().version()).isZero();
    }
}
