package dev.kiln.loader.sql;

import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructType;

/** One of Kiln's own statements, parsed. Parsing it tells nothing of whether its tables exist. */
public record KilnStatement(
        String title, StructType output, Supplier<Footprint> footprint, Function<SparkSession, List<Row>> action) {
    KilnStatement(String title, StructType output, Footprint footprint, Function<SparkSession, List<Row>> action) {
        this(title, output, () -> footprint, action);
    }

    static KilnStatement withoutResult(String title, Footprint footprint, Consumer<SparkSession> action) {
        return withoutResult(title, () -> footprint, action);
    }

    static KilnStatement withoutResult(String title, Supplier<Footprint> footprint, Consumer<SparkSession> action) {
        return new KilnStatement(title, new StructType(), footprint, spark -> {
            action.accept(spark);
            return List.of();
        });
    }

    @Override
    public String toString() {
        return title;
    }
}
