package dev.kiln.loader.sql;

import dev.kiln.catalog.InternalCatalog;
import dev.kiln.catalog.SourceNames;
import dev.kiln.compat.CommandNodes;
import dev.kiln.compat.ScalaInterop;
import dev.kiln.compat.Statements;
import dev.kiln.compat.failure.Failures;
import dev.kiln.error.ErrorCode;
import dev.kiln.sources.SourceSchema;
import dev.kiln.sources.SourceSpec;
import dev.kiln.sources.spelling.SourceForm;
import dev.kiln.table.definition.Replacing;
import dev.kiln.table.definition.TableProperty;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.ResolvedIdentifier;
import org.apache.spark.sql.catalyst.analysis.ResolvedTable;
import org.apache.spark.sql.catalyst.plans.logical.CreateTable;
import org.apache.spark.sql.catalyst.plans.logical.CreateTableAsSelect;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.ReplaceTable;
import org.apache.spark.sql.catalyst.plans.logical.ReplaceTableAsSelect;
import org.apache.spark.sql.catalyst.plans.logical.SetTableProperties;
import org.apache.spark.sql.catalyst.plans.logical.TableSpec;
import org.apache.spark.sql.catalyst.plans.logical.V2CreateTablePlan;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.types.StructType;

/**
 * Completes statements that give an internal table a source: qualifies the source's name, and fills in its columns
 * where the statement lists none. Spark checks {@code PARTITIONED BY} only after this.
 */
public final class ResolveSources extends Rule<LogicalPlan> {
    private final SparkSession spark;

    private record Completed(StructType columns, TableSpec spec) {}

    public ResolveSources(SparkSession spark) {
        this.spark = spark;
    }

    @Override
    public LogicalPlan apply(LogicalPlan plan) {
        if (plan instanceof SetTableProperties alter
                && alter.table() instanceof ResolvedTable table
                && table.catalog() instanceof InternalCatalog catalog) {
            return Failures.explaining(
                    "Cannot alter " + table.identifier() + ".",
                    () -> Statements.withProperties(
                            alter,
                            qualify(alter.properties(), table.table().properties(), catalog, table.identifier())));
        }
        if (plan instanceof V2CreateTablePlan create
                && create.name() instanceof ResolvedIdentifier name
                && name.catalog() instanceof InternalCatalog catalog) {
            return Failures.explaining(
                    "Cannot define table " + name.identifier() + ".", () -> complete(plan, catalog, name.identifier()));
        }
        return plan;
    }

    private LogicalPlan complete(LogicalPlan plan, InternalCatalog catalog, Identifier name) {
        UnaryOperator<TableSpec> qualifying =
                spec -> CommandNodes.withProperties(spec, qualify(spec.properties(), Map.of(), catalog, name));
        if (plan instanceof CreateTable create && create.tableSpec() instanceof TableSpec given) {
            TableSpec spec = qualifying.apply(given);
            if (create.ignoreIfExists() && catalog.tableExists(name)) {
                // Nothing will be made, so the source need not be there.
                return CommandNodes.listsColumns(create)
                        ? plan
                        : CommandNodes.withTable(create, new StructType(), ScalaInterop.seq(List.of()), spec);
            }
            Completed table = fromSource(CommandNodes.listsColumns(create), spec);
            return CommandNodes.withTable(create, table.columns(), create.partitioning(), table.spec());
        }
        if (plan instanceof ReplaceTable replace && replace.tableSpec() instanceof TableSpec given) {
            Completed table = fromSource(CommandNodes.listsColumns(replace), qualifying.apply(given));
            return CommandNodes.withTable(replace, table.columns(), table.spec());
        }
        if (plan instanceof CreateTableAsSelect create && create.tableSpec() instanceof TableSpec given) {
            TableSpec spec = qualifying.apply(given);
            return spec.equals(given) ? plan : Statements.withSpec(create, spec);
        }
        if (plan instanceof ReplaceTableAsSelect replace && replace.tableSpec() instanceof TableSpec given) {
            TableSpec spec = qualifying.apply(given);
            return spec.equals(given) ? plan : Statements.withSpec(replace, spec);
        }
        return plan;
    }

    /** A statement that lists no columns takes them, and the form of its files, from its source. So a mirror does its key. */
    private Completed fromSource(boolean listsColumns, TableSpec spec) {
        StructType none = new StructType();
        Map<String, String> given = new TreeMap<>(ScalaInterop.asJava(spec.properties()));
        SourceSpec.in(given).ifPresent(source -> given.putAll(SourceSchema.keyOf(spark, source)));
        return SourceSpec.in(given)
                .filter(source -> !listsColumns)
                .map(source -> SourceSchema.of(spark, source, none))
                .map(found -> new Completed(
                        Replacing.requiringKey(found.columns(), given),
                        CommandNodes.withProperties(spec, found.addedTo(given))))
                .orElse(new Completed(none, CommandNodes.withProperties(spec, given)));
    }

    /** Checks the form of files, and qualifies those of the given properties that name something. The others are the table's. */
    private Map<String, String> qualify(
            scala.collection.immutable.Map<String, String> stated,
            Map<String, String> others,
            InternalCatalog catalog,
            Identifier table) {
        Map<String, String> given = ScalaInterop.asJava(stated);
        SourceForm.in(given);
        List<String> naming = Stream.of(TableProperty.SOURCE, TableProperty.SOURCE_QUERY)
                .filter(property -> property.in(given).isPresent())
                .map(TableProperty::key)
                .toList();
        Map<String, String> properties = new TreeMap<>(others);
        properties.putAll(given);

        Optional<SourceSpec> named = naming.isEmpty() ? Optional.empty() : SourceSpec.in(properties);
        if (named.isEmpty()) {
            return given;
        }
        named.get().check();
        SourceSpec source = named.get().qualified(spark);
        if (source.format().isEmpty()) {
            requireAnotherTable(source.location(), catalog, table);
        }
        Map<String, String> qualified = new TreeMap<>(given);
        naming.forEach(key -> qualified.put(key, source.toProperties().get(key)));
        return qualified;
    }

    private void requireAnotherTable(String source, InternalCatalog catalog, Identifier table) {
        SourceNames names = new SourceNames(spark);
        boolean itself = names.parse(source)
                .filter(parts -> !names.isTemporaryView(parts) && parts.size() > 2)
                .map(names::resolve)
                .filter(found -> found.catalog().name().equals(catalog.name())
                        && found.identifier()
                                .toString()
                                .equalsIgnoreCase(catalog.qualify(table).toString()))
                .isPresent();
        if (itself) {
            throw ErrorCode.INVALID_SOURCE.error(
                    "A table cannot be its own source. Name another table, with its catalog.");
        }
    }
}
