package dev.kiln.loader.sql;

import static java.util.Objects.requireNonNull;

import dev.kiln.catalog.InternalCatalog;
import dev.kiln.catalog.SourceNames;
import dev.kiln.catalog.TableTarget;
import dev.kiln.compat.ScalaInterop;
import dev.kiln.compat.Statements;
import dev.kiln.error.ErrorCode;
import dev.kiln.loader.table.DatabaseReports;
import dev.kiln.loader.table.PartitionStatements;
import dev.kiln.loader.table.TableReports;
import dev.kiln.loader.view.CreateView;
import dev.kiln.loader.view.PlainViewDraft;
import dev.kiln.loader.view.PlainViewStatements;
import dev.kiln.table.definition.TableProperty;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.PartitionSpec;
import org.apache.spark.sql.catalyst.analysis.PlanWithUnresolvedIdentifier;
import org.apache.spark.sql.catalyst.analysis.UnresolvedPartitionSpec;
import org.apache.spark.sql.catalyst.plans.logical.AlterViewAs;
import org.apache.spark.sql.catalyst.plans.logical.AnalyzeColumn;
import org.apache.spark.sql.catalyst.plans.logical.AnalyzeTable;
import org.apache.spark.sql.catalyst.plans.logical.AnalyzeTables;
import org.apache.spark.sql.catalyst.plans.logical.Command;
import org.apache.spark.sql.catalyst.plans.logical.DescribeNamespace;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.RenameTable;
import org.apache.spark.sql.catalyst.plans.logical.SetCatalogAndNamespace;
import org.apache.spark.sql.catalyst.plans.logical.SetViewProperties;
import org.apache.spark.sql.catalyst.plans.logical.ShowColumns;
import org.apache.spark.sql.catalyst.plans.logical.ShowPartitions;
import org.apache.spark.sql.catalyst.plans.logical.UnsetViewProperties;
import org.apache.spark.sql.connector.catalog.CatalogManager;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.execution.command.SetNamespaceCommand;
import org.jspecify.annotations.Nullable;

/** Takes the statements that Spark parses but would refuse for any catalog other than its own, where they are about Kiln's. */
final class SparkStatements {
    private final SparkSession spark;
    private final LogicalPlan parsed;

    SparkStatements(SparkSession spark, LogicalPlan parsed) {
        this.spark = spark;
        this.parsed = parsed;
    }

    Optional<KilnStatement> take() {
        return parsed instanceof Command && parsed.children().nonEmpty()
                ? ofView().or(this::ofTable).or(this::ofDatabase)
                : Optional.empty();
    }

    /** Has {@code USE} and {@code DESCRIBE} find a database by one part, where no project has that name. */
    LogicalPlan withDatabaseInFull() {
        if (parsed instanceof SetNamespaceCommand use) {
            return inFull(ScalaInterop.list(use.namespace()))
                    .<LogicalPlan>map(name -> new SetNamespaceCommand(ScalaInterop.seq(name)))
                    .orElse(parsed);
        }
        return parsed instanceof SetCatalogAndNamespace || parsed instanceof DescribeNamespace
                ? parsed.mapChildren(child -> Statements.nameIn(child)
                        .flatMap(this::inFull)
                        .map(name -> Statements.withNameIn(child, name))
                        .orElse(child))
                : parsed;
    }

    private Optional<List<String>> inFull(List<String> name) {
        CatalogManager catalogs = spark.sessionState().catalogManager();
        if (name.size() != 1
                || catalogs.isCatalogRegistered(name.get(0))
                || !(catalogs.currentCatalog() instanceof InternalCatalog catalog)
                || catalog.namespaceExists(name.toArray(String[]::new))) {
            return Optional.empty();
        }
        return Optional.of(catalog.schemas().database(name))
                .filter(catalog.schemas()::exists)
                .map(database -> List.of(database.project(), requireNonNull(database.database())));
    }

    private Optional<KilnStatement> ofView() {
        if (parsed instanceof org.apache.spark.sql.catalyst.plans.logical.CreateView create) {
            return named().flatMap(name -> TableTarget.ifInternal(spark, name)).map(view -> creating(view, create));
        }
        if (parsed instanceof AlterViewAs alter) {
            return target().map(view -> KilnStatement.withoutResult(
                    "ALTER VIEW " + view,
                    Footprint.changing(view).running(alter.originalText()),
                    session -> new PlainViewStatements(view).alterQuery(session, alter.originalText())));
        }
        if (parsed instanceof org.apache.spark.sql.catalyst.plans.logical.DropView drop) {
            return changing("DROP VIEW", view -> new PlainViewStatements(view).drop(drop.ifExists()));
        }
        if (parsed instanceof SetViewProperties set) {
            return changing(
                    "ALTER VIEW",
                    view -> new PlainViewStatements(view).setProperties(ScalaInterop.asJava(set.properties())));
        }
        if (parsed instanceof UnsetViewProperties unset) {
            return changing(
                    "ALTER VIEW",
                    view -> new PlainViewStatements(view).unsetProperties(ScalaInterop.list(unset.propertyKeys())));
        }
        return parsed instanceof RenameTable rename && rename.isView()
                ? target().map(view -> renaming(view, ScalaInterop.list(rename.newName())))
                : Optional.empty();
    }

    private KilnStatement creating(TableTarget view, org.apache.spark.sql.catalyst.plans.logical.CreateView create) {
        if (Statements.hasNewClauses(create)) {
            throw ErrorCode.UNSUPPORTED_OPTION.error(
                    "The view " + view
                            + " cannot have a default collation or WITH SCHEMA EVOLUTION. Leave that out, and replace the view when its tables change.");
        }
        Map<String, String> properties = new TreeMap<>(ScalaInterop.asJava(create.properties()));
        ScalaInterop.optional(create.comment())
                .ifPresent(comment -> properties.put(TableProperty.COMMENT.key(), comment));
        PlainViewDraft draft = new PlainViewDraft(
                create.originalText().get(),
                ScalaInterop.list(create.userSpecifiedColumns()).stream()
                        .map(column -> new PlainViewDraft.Column(column._1(), ScalaInterop.optional(column._2())))
                        .toList(),
                properties);
        CreateView.IfExists ifExists = CreateView.IfExists.of(create.replace(), create.allowExisting());
        return KilnStatement.withoutResult(
                "CREATE VIEW " + view,
                Footprint.changing(view).running(draft.query()),
                session -> new PlainViewStatements(view).create(session, draft, ifExists));
    }

    /** As for a table, a new name of one part stays in the view's database. */
    private KilnStatement renaming(TableTarget view, List<String> name) {
        TableTarget to = name.size() == 1
                ? new TableTarget(
                        view.catalog(), Identifier.of(view.identifier().namespace(), name.get(0)))
                : TableTarget.in(view.catalog(), spark, SourceNames.quote(name));
        return KilnStatement.withoutResult(
                "ALTER VIEW " + view + " RENAME TO " + to,
                Footprint.changing(view, to),
                session -> new PlainViewStatements(view).rename(to));
    }

    private Optional<KilnStatement> ofTable() {
        if (parsed instanceof ShowColumns) {
            return showing("SHOW COLUMNS", table -> new TableReports(table).columns());
        }
        if (parsed instanceof ShowPartitions show) {
            return showing(
                    "SHOW PARTITIONS",
                    table -> new PartitionStatements(spark, table)
                            .show(ScalaInterop.optional(show.pattern())
                                    .map(SparkStatements::valuesOf)
                                    .orElse(Map.of())));
        }
        if (parsed instanceof org.apache.spark.sql.catalyst.plans.logical.DropPartitions drop) {
            return changing(
                    "DROP PARTITION of",
                    table -> new PartitionStatements(spark, table)
                            .drop(
                                    ScalaInterop.list(drop.parts()).stream()
                                            .map(SparkStatements::valuesOf)
                                            .toList(),
                                    drop.ifExists(),
                                    drop.purge()));
        }
        if (parsed instanceof AnalyzeColumn analyze) {
            return showing(
                    "ANALYZE TABLE",
                    table -> new TableReports(table)
                            .analyze(ScalaInterop.optional(analyze.columnNames())
                                    .map(ScalaInterop::list)
                                    .orElse(List.of())));
        }
        return parsed instanceof AnalyzeTable
                ? showing("ANALYZE TABLE", table -> new TableReports(table).analyze(List.of()))
                : Optional.empty();
    }

    private Optional<KilnStatement> ofDatabase() {
        if (parsed instanceof org.apache.spark.sql.catalyst.plans.logical.ShowViews show) {
            String pattern = ScalaInterop.optional(show.pattern()).orElse("*");
            return listing("SHOW VIEWS", reports -> reports.views(spark, pattern));
        }
        if (parsed instanceof AnalyzeTables) {
            return listing("ANALYZE TABLES", DatabaseReports::analyze);
        }
        return Statements.patternOfExtended(parsed)
                .flatMap(pattern -> listing("SHOW TABLE EXTENDED", reports -> reports.tablesInDetail(pattern)));
    }

    private Optional<KilnStatement> changing(String title, Consumer<TableTarget> action) {
        return target().map(table -> KilnStatement.withoutResult(
                title + " " + table, Footprint.changing(table), session -> action.accept(table)));
    }

    private Optional<KilnStatement> showing(String title, Function<TableTarget, List<Row>> rows) {
        return target().map(table -> new KilnStatement(
                title + " " + table, parsed.schema(), Footprint.reading(table), session -> rows.apply(table)));
    }

    private Optional<KilnStatement> listing(String title, Function<DatabaseReports, List<Row>> rows) {
        CatalogManager catalogs = spark.sessionState().catalogManager();
        List<String> name = named().orElse(List.of());
        boolean namesCatalog = !name.isEmpty() && catalogs.isCatalogRegistered(name.get(0));
        List<String> parts = name.subList(namesCatalog ? 1 : 0, name.size());
        if (!((namesCatalog ? catalogs.catalog(name.get(0)) : catalogs.currentCatalog())
                        instanceof InternalCatalog catalog)
                || parts.size() > 2
                || parsed.children().head() instanceof PlanWithUnresolvedIdentifier) {
            return Optional.empty();
        }
        DatabaseReports reports = DatabaseReports.of(catalog, parts);
        return Optional.of(new KilnStatement(
                title,
                parsed.schema(),
                Footprint.listing(catalog, reports.database()),
                session -> rows.apply(reports)));
    }

    /** A temporary view comes first, and is left to Spark. */
    private Optional<TableTarget> target() {
        return named().filter(name -> !new SourceNames(spark).isTemporaryView(name))
                .flatMap(name -> TableTarget.ifInternal(spark, name));
    }

    private Optional<List<String>> named() {
        return Statements.nameIn(parsed.children().head());
    }

    private static Map<String, @Nullable String> valuesOf(PartitionSpec spec) {
        return new LinkedHashMap<>(ScalaInterop.asJava(((UnresolvedPartitionSpec) spec).spec()));
    }
}
