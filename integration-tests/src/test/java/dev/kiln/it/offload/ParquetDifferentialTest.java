package dev.kiln.it.offload;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.execution.datasources.LogicalRelation;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Tables that are stored as Parquet, joined with plain files. */
class ParquetDifferentialTest extends Differential {

    @TempDir
    Path directory;

    @Override
    boolean needsSecondTable() {
        return true;
    }

    @Override
    void createTable(String name, String layout, List<String> batches) {
        if (name.equals("subject")) {
            super.createTable(name, "USING parquet " + layout.replaceFirst("(orderByKey = '\\w*).*", "$1')"), batches);
            return;
        }
        String files = directory.resolve("plain files").toString();
        spark.conf().set("spark.sql.parquet.datetimeRebaseModeInWrite", "CORRECTED");
        spark.conf().set("spark.sql.parquet.int96RebaseModeInWrite", "CORRECTED");
        Dataset<Row> rows = spark.sql(batches.get(0));
        rows.write().mode("overwrite").partitionBy("y").parquet(files);
        spark.read()
                .schema(rows.schema())
                .parquet(files)
                .to(rows.schema().asNullable())
                .createOrReplaceTempView(name);
    }

    @Test
    void randomPlansGiveSparksAnswers() {
        assertThat(compareWithSpark(RandomPlans::new, RandomPlans::planQuery, 14))
                .contains(Join.class, Aggregate.class, LogicalRelation.class);
    }

    @Test
    void randomAggregatesGiveSparksAnswers() {
        assertThat(compareWithSpark(RandomAggregates::new, RandomAggregates::aggregateQuery, 6))
                .contains(Aggregate.class);
    }
}
