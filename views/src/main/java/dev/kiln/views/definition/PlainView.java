package dev.kiln.views.definition;

import dev.kiln.compat.Catalyst;
import dev.kiln.compat.Relations;
import dev.kiln.compat.Trees;
import dev.kiln.error.ErrorCode;
import dev.kiln.error.KilnException;
import dev.kiln.metadata.TableName;
import dev.kiln.metadata.store.Metastore;
import dev.kiln.metadata.store.PlainViewRecord;
import dev.kiln.table.derived.PlainViewDefinition;
import dev.kiln.table.derived.PlainViewDefinition.BoundName;
import dev.kiln.table.types.StoredTypes;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.AnalysisException;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.PlanWithUnresolvedIdentifier;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.EvalMode;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;
import scala.Option;

/** A view that stores no rows. Its query is analysed anew for each use, with the settings and the names that it was made with. */
public record PlainView(TableName name, PlainViewDefinition definition) {
    private static final int MAX_NESTING = 50;

    public static Optional<PlainView> find(Metastore metastore, TableName name) {
        return metastore.plainViews().find(name).map(PlainView::of);
    }

    public static PlainView of(PlainViewRecord stored) {
        return new PlainView(stored.name(), PlainViewDefinition.of(stored));
    }

    /** The names of the tables in a query, as it spells them. */
    public static List<List<String>> namesIn(SparkSession session, String query) {
        Set<List<String>> names = new LinkedHashSet<>();
        LogicalPlan parsed = Relations.replace(StoredQuery.parse(session, query), (name, node) -> {
            names.add(name);
            return node;
        });
        if (Trees.nodes(parsed).anyMatch(PlanWithUnresolvedIdentifier.class::isInstance)) {
            throw ErrorCode.UNSUPPORTED_OPERATION.error("Its query names a table with IDENTIFIER. Name it plainly.");
        }
        return List.copyOf(names);
    }

    /** Adds this view to those within which it is read, and refuses a cycle. */
    public List<TableName> below(List<TableName> within) {
        List<TableName> path = Stream.concat(within.stream(), Stream.of(name)).toList();
        if (within.contains(name)) {
            throw ErrorCode.INVALID_VIEW.error("Views cannot form a cycle: "
                    + path.stream().map(TableName::toString).collect(Collectors.joining(" reads "))
                    + ". Have one of them read the tables below it.");
        }
        if (path.size() > MAX_NESTING) {
            throw ErrorCode.LIMIT_EXCEEDED.error("The view " + path.get(0) + " is more than " + MAX_NESTING
                    + " views deep. Make one of those below it a table or a materialized view.");
        }
        return path;
    }

    /** Its query, with whatever columns that has now. {@code tables} replaces each node that names a table. */
    public LogicalPlan query(SparkSession session, BiFunction<BoundName, LogicalPlan, LogicalPlan> tables) {
        return ViewSettings.inAnalysis(
                definition.settings(),
                () -> StoredQuery.analyse(
                        session, definition.query(), (spelling, node) -> tables.apply(bound(spelling), node)));
    }

    /** As {@link #query}, with the view's own columns. */
    public LogicalPlan rows(SparkSession session, BiFunction<BoundName, LogicalPlan, LogicalPlan> tables) {
        LogicalPlan query;
        try {
            query = query(session, tables);
        } catch (Exception e) {
            // Spark throws checked exceptions without declaring them.
            if (e instanceof AnalysisException mistake
                    && KilnException.causing(e).isEmpty()) {
                throw outdated(mistake.getSimpleMessage(), e);
            }
            throw e;
        }
        List<Attribute> unused = new ArrayList<>(Trees.output(query));
        List<NamedExpression> columns = new ArrayList<>();
        for (StructField column : definition.schema().fields()) {
            String wanted = definition.queryColumns().get(columns.size());
            Attribute value = Stream.concat(
                            unused.stream().filter(found -> found.name().equals(wanted)),
                            unused.stream().filter(found -> found.name().equalsIgnoreCase(wanted)))
                    .findFirst()
                    .orElseThrow(() -> outdated("It gives no column " + wanted + ".", null));
            unused.remove(value);
            columns.add(Catalyst.alias(typed(value, column), column.name()));
        }
        return Trees.project(columns, query);
    }

    private Expression typed(Attribute value, StructField column) {
        if (DataType.equalsIgnoreNullability(value.dataType(), column.dataType())) {
            return value;
        }
        if (!fits(value.dataType(), column.dataType())) {
            throw outdated(
                    "Its column " + column.name() + " was " + column.dataType().catalogString() + ", and is now "
                            + value.dataType().catalogString() + ".",
                    null);
        }
        return new Cast(
                value,
                column.dataType(),
                Option.apply(ViewSettings.zone(definition.settings()).getId()),
                EvalMode.ANSI());
    }

    /** Spark's own test matches the fields of structs by position, and lets a floating-point type round an integer. */
    private static boolean fits(DataType given, DataType kept) {
        if (given instanceof StructType from && kept instanceof StructType to) {
            return from.size() == to.size()
                    && IntStream.range(0, to.size())
                            .allMatch(index -> from.fields()[index].name().equalsIgnoreCase(to.fields()[index].name())
                                    && fits(from.fields()[index].dataType(), to.fields()[index].dataType()));
        }
        if (given instanceof ArrayType from && kept instanceof ArrayType to) {
            return fits(from.elementType(), to.elementType());
        }
        if (given instanceof MapType from && kept instanceof MapType to) {
            return fits(from.keyType(), to.keyType()) && fits(from.valueType(), to.valueType());
        }
        boolean rounds = StoredTypes.isFloating(kept)
                && StoredTypes.isIntegral(given)
                && given.defaultSize() >= kept.defaultSize();
        return !rounds && Cast.canUpCast(given, kept);
    }

    private BoundName bound(List<String> spelling) {
        return definition.tables().stream()
                .filter(table -> table.spelling().equals(spelling))
                .findFirst()
                .orElseThrow(() -> outdated("This Spark takes " + String.join(".", spelling) + " for a table.", null));
    }

    private KilnException outdated(String cause, @Nullable Exception failure) {
        String message = "The query of the view " + name + " no longer fits its tables. " + cause
                + "\nMake the view anew with CREATE OR REPLACE VIEW; SHOW CREATE TABLE gives its query.";
        return failure == null ? ErrorCode.INVALID_VIEW.error(message) : ErrorCode.INVALID_VIEW.error(message, failure);
    }
}
