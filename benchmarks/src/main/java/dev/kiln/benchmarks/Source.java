package dev.kiln.benchmarks;

import dev.kiln.table.definition.StorageFormat;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SaveMode;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.types.DataTypes;

/** A generated table, which every contender loads from the same Parquet files. Its name is what it prints as. */
interface Source {

    List<String> key();

    /** In the order of the key. */
    Dataset<Row> rows(SparkSession spark, double scale);

    default Path filesIn(Path cache, double scale) {
        return cache.resolve(this + "-" + scale);
    }

    default boolean isIn(Path cache, double scale) {
        return Files.exists(filesIn(cache, scale).resolve("_SUCCESS"));
    }

    /** Returns the directory of the files, writing them if an earlier run has not. */
    default Path generate(SparkSession spark, double scale, Path cache) {
        Path files = filesIn(cache, scale);
        if (!isIn(cache, scale)) {
            rows(spark, scale).write().mode(SaveMode.Overwrite).parquet(files.toString());
        }
        return files;
    }

    /** Makes an empty table over the source in the session's database, with nothing set but its sort order. */
    default void createIn(SparkSession kiln, Path source, List<String> order) {
        createIn(kiln, source, order, StorageFormat.MERGETREE);
    }

    default void createIn(SparkSession kiln, Path source, List<String> order, StorageFormat format) {
        kiln.sql(
                "CREATE OR REPLACE TABLE %s %s TBLPROPERTIES (orderByKey = '%s', sourceFormat = 'parquet', source = %s)"
                        .formatted(
                                this,
                                format.isParquet() ? "USING parquet" : "",
                                String.join(",", order),
                                Literal.create(source.toString(), DataTypes.StringType)
                                        .sql()));
    }

    default void createAsQueryIn(SparkSession kiln, Path source) {
        kiln.read().parquet(source.toString()).createOrReplaceTempView("generated");
        kiln.sql("CREATE TABLE %s TBLPROPERTIES (orderByKey = '%s') AS SELECT * FROM generated"
                .formatted(this, String.join(",", key())));
    }

    default void loadIn(SparkSession kiln) {
        kiln.sql("CALL system.load(table => '" + this + "')");
    }
}
