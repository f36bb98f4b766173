package dev.kiln.sources;

import dev.kiln.compat.Frames;
import dev.kiln.compat.Trees;
import dev.kiln.sources.convert.Typing;
import dev.kiln.sources.jdbc.ColumnForms;
import dev.kiln.sources.jdbc.JdbcTable;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import org.apache.spark.sql.AnalysisException;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.ArrayType;

/**
 * What a table and its {@code sourceQuery} want of a database's columns.
 *
 * @param isUsed whether the column of this name has a part in the table's rows
 */
record ColumnUse(ColumnForms choice, Predicate<String> isUsed) {
    static ColumnUse of(SparkSession spark, JdbcTable table, Typing typing, Optional<String> query) {
        Predicate<String> isStored = typing::takes;
        if (query.isEmpty()) {
            return new ColumnUse(ColumnForms.forTable(table, typing), isStored);
        }
        List<ColumnForms> choices = ColumnForms.forQuery(table, typing);
        for (ColumnForms choice : choices) {
            Optional<Dataset<Row>> result = tryOn(spark, query.get(), choice).filter(rows -> fits(rows, typing));
            if (result.isPresent()) {
                return new ColumnUse(choice, SourceQuery.columnsUsedBy(only(result.get(), isStored)));
            }
        }
        // The load goes on to say what is wrong.
        return new ColumnUse(choices.get(0), name -> true);
    }

    private static Optional<Dataset<Row>> tryOn(SparkSession spark, String query, ColumnForms choice) {
        // Unlike a list, an RDD does not let the optimizer see that it is empty.
        Dataset<Row> none = spark.createDataFrame(
                spark.sparkContext().emptyRDD(scala.reflect.ClassTag.apply(Row.class)), choice.schema());
        try {
            return Optional.of(SourceQuery.apply(query, none));
        } catch (Exception e) {
            if (e instanceof AnalysisException) {
                return Optional.empty();
            }
            throw e;
        }
    }

    private static boolean fits(Dataset<Row> result, Typing typing) {
        return Arrays.stream(result.schema().fields())
                .allMatch(field -> typing.declaredType(field.name())
                        .map(type -> (type instanceof ArrayType) == (field.dataType() instanceof ArrayType))
                        .orElse(true));
    }

    private static Dataset<Row> only(Dataset<Row> result, Predicate<String> isStored) {
        return result.select(Trees.output(Frames.planOf(result)).stream()
                .filter(column -> isStored.test(column.name()))
                .map(Frames::column)
                .toArray(Column[]::new));
    }
}
