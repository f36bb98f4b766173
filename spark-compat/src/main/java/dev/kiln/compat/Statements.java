package dev.kiln.compat;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.analysis.RelationTimeTravel;
import org.apache.spark.sql.catalyst.analysis.UnresolvedIdentifier;
import org.apache.spark.sql.catalyst.analysis.UnresolvedNamespace;
import org.apache.spark.sql.catalyst.analysis.UnresolvedRelation;
import org.apache.spark.sql.catalyst.analysis.UnresolvedTable;
import org.apache.spark.sql.catalyst.analysis.UnresolvedTableOrView;
import org.apache.spark.sql.catalyst.analysis.UnresolvedView;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.KnownNotNull;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.objects.AssertNotNull;
import org.apache.spark.sql.catalyst.plans.logical.AppendData;
import org.apache.spark.sql.catalyst.plans.logical.CacheTable;
import org.apache.spark.sql.catalyst.plans.logical.CreateTableAsSelect;
import org.apache.spark.sql.catalyst.plans.logical.CreateView;
import org.apache.spark.sql.catalyst.plans.logical.InsertIntoStatement;
import org.apache.spark.sql.catalyst.plans.logical.LocalRelation;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.OverwriteByExpression;
import org.apache.spark.sql.catalyst.plans.logical.OverwritePartitionsDynamic;
import org.apache.spark.sql.catalyst.plans.logical.RenameTable;
import org.apache.spark.sql.catalyst.plans.logical.ReplaceTableAsSelect;
import org.apache.spark.sql.catalyst.plans.logical.RowLevelWrite;
import org.apache.spark.sql.catalyst.plans.logical.SetTableProperties;
import org.apache.spark.sql.catalyst.plans.logical.TableSpec;
import org.apache.spark.sql.catalyst.plans.logical.UncacheTable;
import org.apache.spark.sql.catalyst.plans.logical.V2WriteCommand;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;
import scala.Option;

/** Copies of statements and names with a field changed, for those whose fields are the same on every line. */
public final class Statements {
    private Statements() {}

    public static LogicalPlan withSpec(CreateTableAsSelect create, TableSpec spec) {
        return create.copy(
                create.name(),
                create.partitioning(),
                create.query(),
                spec,
                create.writeOptions(),
                create.ignoreIfExists(),
                create.isAnalyzed());
    }

    public static LogicalPlan withSpec(ReplaceTableAsSelect replace, TableSpec spec) {
        return replace.copy(
                replace.name(),
                replace.partitioning(),
                replace.query(),
                spec,
                replace.writeOptions(),
                replace.orCreate(),
                replace.isAnalyzed());
    }

    public static LogicalPlan withProperties(SetTableProperties alter, Map<String, String> properties) {
        return alter.copy(alter.table(), ScalaInterop.map(properties));
    }

    public static LogicalPlan withTable(CacheTable cache, LogicalPlan table) {
        return cache.copy(table, cache.multipartIdentifier(), cache.isLazy(), cache.options(), cache.isAnalyzed());
    }

    public static LogicalPlan withTable(UncacheTable uncache, LogicalPlan table) {
        return uncache.copy(table, uncache.ifExists(), uncache.isAnalyzed());
    }

    public static LogicalPlan withTable(RelationTimeTravel travel, LogicalPlan table) {
        return travel.copy(table, travel.timestamp(), travel.version());
    }

    /** A batch read of another name. */
    public static LogicalPlan withName(UnresolvedRelation table, List<String> name) {
        return table.copy(ScalaInterop.seq(name), table.options(), false);
    }

    /**
     * A plan in which views have taken the place of what a statement read. Spark may no longer see that their values are never NULL,
     * and would then take a write to a {@code NOT NULL} column for unresolved.
     */
    public static LogicalPlan keepingNotNull(LogicalPlan plan) {
        if (!(plan instanceof V2WriteCommand write) || write instanceof RowLevelWrite) {
            return plan;
        }
        List<Attribute> columns = Trees.output((LogicalPlan) write.table());
        List<Attribute> given = Trees.output(write.query());
        if (columns.size() != given.size() || columns.stream().allMatch(Attribute::nullable)) {
            return plan;
        }
        List<NamedExpression> values = IntStream.range(0, given.size())
                .<NamedExpression>mapToObj(index -> {
                    Attribute value = given.get(index);
                    return columns.get(index).nullable()
                            ? value
                            : Catalyst.alias(
                                    new KnownNotNull(new AssertNotNull(value, ScalaInterop.seq(List.of(value.name())))),
                                    value.name());
                })
                .toList();
        return (LogicalPlan) write.withNewQuery(Trees.project(values, write.query()));
    }

    /** Empty unless the node is a parsed command's name for a table, a view or a namespace. */
    public static Optional<List<String>> nameIn(LogicalPlan node) {
        return node instanceof UnresolvedTable
                        || node instanceof UnresolvedView
                        || node instanceof UnresolvedTableOrView
                        || node instanceof UnresolvedIdentifier
                        || node instanceof UnresolvedNamespace
                ? Optional.of(ScalaInterop.list((scala.collection.Seq<?>) node.productElement(0)).stream()
                        .map(String.class::cast)
                        .toList())
                : Optional.empty();
    }

    /** Takes a node for which {@link #nameIn} gives a name. */
    public static LogicalPlan withNameIn(LogicalPlan node, List<String> name) {
        return withField(node, 0, ScalaInterop.seq(name));
    }

    public static LogicalPlan withTable(InsertIntoStatement insert, LogicalPlan table) {
        return withField(insert, 0, table);
    }

    public static LogicalPlan withRows(LocalRelation relation, List<InternalRow> rows) {
        return withField(relation, 1, ScalaInterop.seq(rows));
    }

    public static LogicalPlan withNewName(RenameTable rename, List<String> name) {
        return withField(rename, 1, ScalaInterop.seq(name));
    }

    /** The pattern of a {@code SHOW TABLE EXTENDED} that names no partition, whose class differs between lines. */
    public static Optional<String> patternOfExtended(LogicalPlan parsed) {
        boolean isOfTables = parsed.nodeName().equals("ShowTablesExtended")
                || (parsed.nodeName().equals("ShowTableExtended")
                        && parsed.productElement(2).equals(Option.empty()));
        return isOfTables ? Optional.of((String) parsed.productElement(1)) : Optional.empty();
    }

    /** Whether a view is to have a collation, or columns that change with its tables', which Spark 3.5 cannot ask for. */
    public static boolean hasNewClauses(CreateView create) {
        return SparkLine.isAtLeast4()
                && (!create.productElement(3).equals(Option.empty())
                        || create.productElement(9).toString().contains("EVOLUTION"));
    }

    /** The text of each default that a statement gives a column. Spark evaluates it before it asks the catalog. */
    public static List<String> defaultsOf(LogicalPlan statement) {
        return defaultsIn(statement).toList();
    }

    /** Spark 3.5 holds one as text, in a field's metadata or as the last member of a clause, and Spark 4 as an expression. */
    private static Stream<String> defaultsIn(@Nullable Object part) {
        if (part instanceof StructType columns) {
            return Arrays.stream(columns.fields())
                    .flatMap(column -> ScalaInterop.optional(column.getCurrentDefaultValue()).stream());
        }
        if (part instanceof scala.collection.Seq<?> items) {
            return ScalaInterop.asJava(items).stream().flatMap(Statements::defaultsIn);
        }
        if (!(part instanceof scala.Product clause)) {
            return Stream.empty();
        }
        if (clause.productPrefix().equals("DefaultValueExpression")) {
            return Stream.of((String) clause.productElement(1));
        }
        if (Set.of("QualifiedColType", "AlterColumn").contains(clause.productPrefix())
                && clause.productElement(6) instanceof scala.Some<?> given
                && given.get() instanceof String text) {
            return Stream.of(text).filter(Predicate.not(String::isEmpty));
        }
        return IntStream.range(0, clause.productArity())
                .mapToObj(clause::productElement)
                .filter(member -> !(member instanceof LogicalPlan))
                .flatMap(Statements::defaultsIn);
    }

    /** Of a write, or of a statement that makes a table from a query. */
    public static Map<String, String> writeOptionsOf(LogicalPlan write) {
        scala.collection.Map<String, String> options = ScalaInterop.map(Map.of());
        if (write instanceof AppendData append) {
            options = append.writeOptions();
        } else if (write instanceof OverwriteByExpression overwrite) {
            options = overwrite.writeOptions();
        } else if (write instanceof OverwritePartitionsDynamic overwrite) {
            options = overwrite.writeOptions();
        } else if (write instanceof CreateTableAsSelect create) {
            options = create.writeOptions();
        } else if (write instanceof ReplaceTableAsSelect replace) {
            options = replace.writeOptions();
        }
        return ScalaInterop.asJava(options);
    }

    /** Takes a statement that makes a table from a query. */
    public static LogicalPlan withoutWriteOptions(LogicalPlan create) {
        return withField(create, 4, ScalaInterop.map(Map.of()));
    }

    /** Fails if the table exists, and has no write options. */
    public static LogicalPlan onlyCreating(ReplaceTableAsSelect replace) {
        return new CreateTableAsSelect(
                replace.name(),
                replace.partitioning(),
                replace.query(),
                replace.tableSpec(),
                ScalaInterop.map(Map.of()),
                false,
                false);
    }

    private static LogicalPlan withField(LogicalPlan node, int index, Object value) {
        Object[] fields = IntStream.range(0, node.productArity())
                .mapToObj(node::productElement)
                .toArray();
        fields[index] = value;
        return node.makeCopy(fields);
    }
}
