package dev.kiln.benchmarks;

import dev.kiln.table.definition.StorageFormat;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** A Spark session, over Parquet or over Kiln's tables. */
record SparkPlayer(SparkSession session, Contender contender, Workload workload, Path cache) implements Player {
    /** Shows that Comet is at work. Which operators it leaves to Spark, such as the joins of Q21, is its own affair. */
    private static final Pattern NATIVE_OPERATOR = Pattern.compile("Comet(HashAggregate|Filter|Project|\\w+Join)");

    @Override
    public void use(double scale) {
        SparkSession.setActiveSession(session);
        if (contender.isKiln()) {
            useKilnTables(scale);
        } else {
            for (Source table : workload.tables()) {
                session.read()
                        .parquet(table.filesIn(cache, scale).toString())
                        .createOrReplaceTempView(table.toString());
            }
        }
    }

    @Override
    public Timed run(int query, double scale) {
        String sql = workload.query(query, scale).sql();
        long start = System.nanoTime();
        Dataset<Row> result = session.sql(sql);
        List<Row> rows = result.collectAsList();
        double millis = (System.nanoTime() - start) / 1e6;
        if (contender == Contender.COMET
                && !NATIVE_OPERATOR
                        .matcher(result.queryExecution().executedPlan().toString())
                        .find()) {
            throw new IllegalStateException("Comet ran no native operator");
        }
        return new Timed(Answer.of(rows), millis);
    }

    /** The warehouse lasts for one invocation, whose first Kiln contender loads the tables for the others. */
    private void useKilnTables(double scale) {
        StorageFormat format = contender == Contender.PARQUET ? StorageFormat.PARQUET : StorageFormat.MERGETREE;
        String database = "kiln.default." + workload
                + (format.isParquet() || contender == Contender.CTAS ? "_" + contender + "_" : "_")
                + Double.toString(scale).replaceAll("\\W", "_");
        session.sql("CREATE NAMESPACE IF NOT EXISTS " + database);
        session.sql("USE " + database);
        for (Source table : workload.tables()) {
            if (session.catalog().tableExists(table.toString())) {
                continue;
            }
            if (contender == Contender.CTAS) {
                table.createAsQueryIn(session, table.filesIn(cache, scale));
            } else {
                table.createIn(session, table.filesIn(cache, scale), table.key(), format);
                table.loadIn(session);
            }
        }
    }
}
