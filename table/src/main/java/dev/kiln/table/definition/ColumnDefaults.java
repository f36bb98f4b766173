package dev.kiln.table.definition;

import dev.kiln.compat.Trees;
import dev.kiln.error.ErrorCode;
import dev.kiln.error.KilnException;
import java.util.Arrays;
import java.util.Optional;
import org.apache.spark.SparkThrowable;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.util.ResolveDefaultColumns;
import org.apache.spark.sql.types.MetadataBuilder;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** A column's {@code DEFAULT}, which is SQL in its metadata, as Spark keeps it. */
public final class ColumnDefaults {
    private static final String CURRENT = "CURRENT_DEFAULT";

    /** Spark's value for earlier rows is SQL too, whose meaning depends on the session. {@link ColumnEvolution} has Kiln's. */
    private static final String EXISTING = "EXISTS_DEFAULT";

    private ColumnDefaults() {}

    public static Optional<String> sqlOf(StructField column) {
        return column.metadata().contains(CURRENT)
                ? Optional.of(column.metadata().getString(CURRENT))
                : Optional.empty();
    }

    /** What a write that leaves the column out gives it: its default, or else NULL. */
    public static Expression valueOf(StructField column) {
        return sqlOf(column).map(sql -> analyse(column, sql)).orElseGet(() -> new Literal(null, column.dataType()));
    }

    /** The column with this default, or with none for null. */
    static StructField with(StructField column, @Nullable String sql) {
        MetadataBuilder metadata = new MetadataBuilder()
                .withMetadata(column.metadata())
                .remove(EXISTING)
                .remove(CURRENT);
        return new StructField(
                column.name(),
                column.dataType(),
                column.nullable(),
                (sql == null ? metadata : metadata.putString(CURRENT, sql)).build());
    }

    static StructType asStored(StructType schema) {
        return new StructType(Arrays.stream(schema.fields())
                .map(column -> with(column, sqlOf(column).orElse(null)))
                .toArray(StructField[]::new));
    }

    /** Refuses a default that no write could use. */
    static void check(StructField column) {
        String sql = sqlOf(column).orElse(null);
        if (sql == null) {
            return;
        }
        Expression value;
        try {
            value = analyse(column, sql);
        } catch (Exception e) {
            // Spark throws checked exceptions without declaring them.
            if (e instanceof SparkThrowable) {
                throw refusal(column, "does not suit it (" + e.getMessage() + ")");
            }
            throw e;
        }
        if (!value.foldable()) {
            throw refusal(column, "is not the same for every row of a statement");
        }
        if (!column.nullable() && isNull(value)) {
            throw refusal(column, "is NULL, but the column is NOT NULL");
        }
    }

    private static boolean isNull(Expression value) {
        return value instanceof Cast cast
                ? isNull(cast.child())
                : value instanceof Literal constant && constant.value() == null;
    }

    private static Expression analyse(StructField column, String sql) {
        return Trees.unaliased(ResolveDefaultColumns.analyze(column.name(), column.dataType(), sql, "DEFAULT"));
    }

    private static KilnException refusal(StructField column, String fault) {
        return ErrorCode.INVALID_DEFINITION.error(
                "the default of " + column.name() + " " + fault + ". Give a constant of its type, or no default");
    }
}
