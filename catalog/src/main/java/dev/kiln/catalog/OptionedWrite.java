package dev.kiln.catalog;

import dev.kiln.compat.Catalyst;
import dev.kiln.compat.CommandNodes;
import dev.kiln.compat.Frames;
import dev.kiln.compat.LeafCommand;
import dev.kiln.compat.ScalaInterop;
import dev.kiln.compat.Trees;
import dev.kiln.error.ErrorCode;
import dev.kiln.metadata.Names;
import dev.kiln.table.definition.ColumnDefaults;
import dev.kiln.table.runtime.SqlFragments;
import dev.kiln.table.store.PinnedTable;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.sql.AnalysisException;
import org.apache.spark.sql.DataFrameWriterV2;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.parser.ParseException;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.util.QuotingUtils;
import org.apache.spark.sql.connector.catalog.TableChange;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.StructType;
import scala.collection.immutable.Seq;

/**
 * A DataFrame's write with {@link DeltaOptions}, done as a plain one. New columns are added by a commit of their own, once the
 * rows are known to fit the others.
 *
 * @param asked what the write would replace without its options
 */
record OptionedWrite(TableTarget target, LogicalPlan rows, boolean byName, Replaced asked, DeltaOptions options) {
    sealed interface Replaced {}

    enum Plain implements Replaced {
        NOTHING,
        PARTITIONS
    }

    record Matching(Expression condition) implements Replaced {}

    /** An {@link OptionedWrite} in Spark's plan. */
    public static final class Command extends LeafCommand {
        private final OptionedWrite write;

        public Command(OptionedWrite write) {
            super(new StructType(), write);
            this.write = write;
        }

        @Override
        public Seq<Row> run(SparkSession spark) {
            try {
                write.run(spark);
            } catch (AnalysisException e) {
                return ExceptionUtils.rethrow(e);
            }
            return ScalaInterop.seq(List.of());
        }
    }

    @Override
    public String toString() {
        return "write to " + target;
    }

    private void run(SparkSession spark) throws AnalysisException {
        PinnedTable table = target.pinToChange();
        StructType columns = table.definition().schema();
        List<Attribute> added = newColumns(columns);
        for (Attribute column : added) {
            columns = columns.add(column.name(), column.dataType().asNullable());
        }
        Replaced replaced = replaced(spark, table);
        Dataset<Row> fitted = fitted(spark, columns);
        if (options.replaceWhere().isPresent() && replaced instanceof Matching matching) {
            fitted = requiring(matching.condition(), fitted, table);
        }
        if (!added.isEmpty()) {
            AlterTable.apply(
                    table,
                    added.stream()
                            .map(column -> TableChange.addColumn(
                                    new String[] {column.name()},
                                    column.dataType().asNullable()))
                            .toList());
        }
        DataFrameWriterV2<Row> writer =
                fitted.writeTo(QuotingUtils.quoteIfNeeded(target.catalog().name()) + "." + table.name());
        if (replaced instanceof Matching matching) {
            writer.overwrite(Frames.column(matching.condition()));
        } else if (replaced == Plain.PARTITIONS) {
            writer.overwritePartitions();
        } else {
            writer.append();
        }
    }

    private List<Attribute> newColumns(StructType columns) {
        List<Attribute> given = Trees.output(rows);
        if (!options.mergeSchema()) {
            return List.of();
        }
        return byName
                ? given.stream()
                        .filter(column -> !isAmong(List.of(columns.fieldNames()), column.name()))
                        .toList()
                : given.stream().skip(columns.size()).toList();
    }

    /** As in Delta, an append passes over the options of an overwrite. */
    private Replaced replaced(SparkSession spark, PinnedTable table) throws ParseException {
        if (asked == Plain.NOTHING) {
            return asked;
        }
        boolean isNarrowed =
                asked instanceof Matching matching && !matching.condition().equals(Literal.TrueLiteral());
        // By position, it is the session that has asked for partitions, and the option wins.
        boolean isWidened =
                asked == Plain.PARTITIONS && byName && !options.dynamic().orElse(true);
        if (isWidened
                || (isNarrowed
                        && (options.replaceWhere().isPresent()
                                || options.dynamic().orElse(false)))) {
            throw ErrorCode.UNSUPPORTED_OPTION.error("Cannot write to " + table.name()
                    + ": both its method and an option say which rows to replace. Keep one.");
        }
        if (options.replaceWhere().isPresent()) {
            return new Matching(SqlFragments.parse(
                    options.replaceWhere().get(), spark.sessionState().sqlParser()::parseExpression));
        }
        if (options.dynamic().isEmpty() || isNarrowed) {
            return asked;
        }
        return options.dynamic().get() ? Plain.PARTITIONS : new Matching(Literal.TrueLiteral());
    }

    /** The rows with the table's columns and types. A column that they lack has its default, or NULL. */
    private Dataset<Row> fitted(SparkSession spark, StructType columns) {
        LogicalPlan arranged = rows;
        if (byName) {
            List<Attribute> given = Trees.output(rows);
            List<String> names =
                    given.stream().map(column -> Names.key(column.name())).toList();
            for (Attribute column : given) {
                if (!isAmong(List.of(columns.fieldNames()), column.name())
                        || Collections.frequency(names, Names.key(column.name())) > 1) {
                    throw ErrorCode.INVALID_SQL.error(
                            "Cannot write to " + target + ": the rows have the column " + column.name()
                                    + " twice, or the table lacks it. Leave it out, or add it with the option mergeSchema.");
                }
            }
            arranged = Trees.project(
                    Stream.of(columns.fields())
                            .<NamedExpression>map(column -> names.contains(Names.key(column.name()))
                                    ? given.get(names.indexOf(Names.key(column.name())))
                                    : Catalyst.alias(ColumnDefaults.valueOf(column), column.name()))
                            .toList(),
                    rows);
        }
        return Frames.of(
                spark,
                CommandNodes.castForInsert(
                        target.toString(),
                        columns,
                        byName,
                        arranged,
                        spark.sessionState().conf()));
    }

    /** Rows outside what is replaced would be added again by each run. */
    private static Dataset<Row> requiring(Expression condition, Dataset<Row> rows, PinnedTable table) {
        String refusal = "Cannot write to " + table.name() + ": a row does not meet replaceWhere. Nothing was replaced."
                + " Filter the rows, or widen the condition.";
        // Were it deterministic, Spark would push it down to rows that a join goes on to drop.
        return rows.filter(functions
                .when(Frames.column(condition), functions.spark_partition_id().geq(0))
                .otherwise(functions.raise_error(functions.lit(refusal)).isNotNull()));
    }

    private static boolean isAmong(List<String> names, String name) {
        return names.stream().map(Names::key).anyMatch(Names.key(name)::equals);
    }
}
