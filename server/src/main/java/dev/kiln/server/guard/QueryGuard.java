package dev.kiln.server.guard;

import static java.util.Objects.requireNonNull;

import dev.kiln.bridge.ClickHouseTableV2;
import dev.kiln.catalog.InternalCatalog;
import dev.kiln.catalog.Schemas;
import dev.kiln.catalog.SourceNames;
import dev.kiln.catalog.SystemTables;
import dev.kiln.catalog.TableTarget;
import dev.kiln.compat.Relations;
import dev.kiln.compat.ScalaInterop;
import dev.kiln.metadata.Namespace;
import dev.kiln.metadata.Role;
import dev.kiln.server.access.Caller;
import dev.kiln.table.store.PinnedTable;
import dev.kiln.views.definition.ViewTable;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.UnresolvedRelation;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.plans.logical.Limit;
import org.apache.spark.sql.catalyst.plans.logical.LocalRelation;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.OneRowRelation;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.trees.TreeNode;
import org.apache.spark.sql.catalyst.types.DataTypeUtils;
import org.apache.spark.sql.connector.catalog.CatalogPlugin;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.execution.CommandExecutionMode;
import org.apache.spark.sql.execution.QueryExecution;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.apache.spark.sql.internal.StaticSQLConf;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;

/**
 * Checks a user's queries before Spark looks up any of their names, and again before they run. Spark is given only full names
 * in Kiln's catalog, which cannot be those of files or other catalogs. A refusal is the same whether or not the table exists.
 * The session must be the active one, and show only the caller's projects.
 */
public final class QueryGuard {
    private final SparkSession spark;
    private final String catalog;
    private final Caller caller;
    private final Schemas schemas;
    private final AllowedSql allowed;

    private QueryGuard(SparkSession spark, String catalog, Caller caller, Schemas schemas, AllowedSql allowed) {
        this.spark = spark;
        this.catalog = catalog;
        this.caller = caller;
        this.schemas = schemas;
        this.allowed = allowed;
    }

    /** For a session that is shared, and so has no current database of the caller's. */
    public static QueryGuard alone(SparkSession spark, InternalCatalog catalog, Caller caller, Namespace current) {
        Schemas schemas = new Schemas(
                catalog.warehouse().metastore().namespaces(),
                caller.visibleProjects(),
                List.of(current.project(), requireNonNull(current.database())));
        return new QueryGuard(spark, catalog.name(), caller, schemas, AllowedSql.ALONE);
    }

    static QueryGuard inSession(SparkSession spark, InternalCatalog catalog, Caller caller) {
        return new QueryGuard(spark, catalog.name(), caller, catalog.schemas(), AllowedSql.IN_SESSION);
    }

    /** Analyses a query, cut to so many rows. */
    public QueryExecution query(String sql, int limit) {
        LogicalPlan parsed = QueryText.parseQuery(sql);
        allowed.check(parsed);
        return analyse((LogicalPlan) Limit.apply(new Literal(limit, DataTypes.IntegerType), withoutJob(bind(parsed))));
    }

    QueryExecution query(LogicalPlan parsed) {
        allowed.check(parsed);
        return analyse(withoutJob(bind(parsed)));
    }

    /** For text that Spark will read itself. */
    void requireAllowed(String query) {
        query(QueryText.parseQuery(query));
    }

    /** Gives each table that a parsed plan reads its full name. */
    private LogicalPlan bind(LogicalPlan parsed) {
        LogicalPlan bound = Relations.replace(
                parsed, (name, node) -> isTemporaryView(name) ? node : Relations.renamed(node, inFull(name)));
        requireReadable(bound);
        return bound;
    }

    /** As {@link #bind}, for a command, which is not checked again. Spark reads the text of a temporary view anew for each use. */
    LogicalPlan bindWithin(LogicalPlan command) {
        LogicalPlan bound = bind(command);
        for (TreeNode<?> part : PlanParts.of(bound)) {
            if (part instanceof UnresolvedRelation table
                    && isTemporaryView(ScalaInterop.list(table.multipartIdentifier()))) {
                analyse(table);
            }
        }
        return bound;
    }

    /** The full name of a table or a view in whose project the caller has a role. */
    List<String> table(List<String> given, Role role) {
        List<String> name = inFull(given);
        require(role, name);
        return name;
    }

    /** As {@link #table}. */
    Namespace database(List<String> given, Role role) {
        List<String> parts = inCatalog(given);
        if (parts.size() > 2) {
            throw AllowedSql.refusal("the namespace " + String.join(".", given));
        }
        Namespace database = schemas.database(parts);
        caller.require(role, database.project());
        return database;
    }

    boolean isTemporaryView(List<String> name) {
        return allowed == AllowedSql.IN_SESSION && name.size() == 1 && new SourceNames(spark).isTemporaryView(name);
    }

    /** The name without Kiln's catalog. In a session it must also mean the same to Spark, which reads the text of views. */
    List<String> inCatalog(List<String> given) {
        if (given.size() > 1 && given.get(0).equalsIgnoreCase(catalog)) {
            return given.subList(1, given.size());
        }
        if (allowed == AllowedSql.IN_SESSION
                && given.size() > 1
                && (spark.sessionState().catalogManager().isCatalogRegistered(given.get(0))
                        || given.get(0)
                                .equalsIgnoreCase(spark.conf()
                                        .get(StaticSQLConf.GLOBAL_TEMP_DATABASE()
                                                .key())))) {
            throw AllowedSql.refusal("the catalog " + given.get(0));
        }
        return given;
    }

    private QueryExecution analyse(LogicalPlan bound) {
        QueryExecution query = spark.sessionState().executePlan(bound, CommandExecutionMode.SKIP());
        allowed.check(query.analyzed());
        requireReadable(query.analyzed());
        return query;
    }

    private List<String> inFull(List<String> given) {
        List<String> name = inCatalog(given);
        String table = name.get(name.size() - 1);
        Optional<String> schema = name.size() == 2
                ? Optional.of(name.get(0))
                : schemas.current().stream()
                        .skip(1)
                        .filter(current -> name.size() == 1)
                        .findFirst();
        if (schema.filter(found -> SystemTables.isBuiltIn(found, schemas)).isPresent()) {
            return List.of(catalog, schema.get(), table);
        }
        if (name.size() > 2) {
            return Stream.concat(Stream.of(catalog), name.stream()).toList();
        }
        Namespace database = schemas.database(name.subList(0, name.size() - 1));
        return List.of(catalog, database.project(), requireNonNull(database.database()), table);
    }

    /** Takes a bound or an analysed plan. */
    private void requireReadable(LogicalPlan plan) {
        for (TreeNode<?> part : PlanParts.of(plan)) {
            if (part instanceof UnresolvedRelation table) {
                List<String> name = ScalaInterop.list(table.multipartIdentifier());
                if (!isTemporaryView(name)) {
                    require(Role.READER, name);
                }
            } else if (part instanceof DataSourceV2Relation table) {
                require(Role.READER, nameOf(table));
            }
        }
    }

    /** Within a temporary view, a table still has the name that the view's text gave it. */
    private static List<String> nameOf(DataSourceV2Relation relation) {
        List<String> name = new ArrayList<>();
        CatalogPlugin owner = ScalaInterop.optional(relation.catalog()).orElse(null);
        if (owner != null && relation.identifier().isDefined()) {
            Identifier identifier = relation.identifier().get();
            Optional<PinnedTable> stored = relation.table() instanceof ClickHouseTableV2 table
                    ? Optional.of(table.pinned())
                    : relation.table() instanceof ViewTable view ? Optional.of(view.pinned()) : Optional.empty();
            if (owner instanceof InternalCatalog kiln && identifier.namespace().length < 2) {
                identifier = stored.isPresent()
                        ? TableTarget.of(kiln, stored.get().name()).identifier()
                        : kiln.qualify(identifier);
            }
            name.add(owner.name());
            name.addAll(List.of(identifier.namespace()));
            name.add(identifier.name());
        }
        return name;
    }

    private void require(Role role, List<String> name) {
        boolean isOurs = !name.isEmpty() && name.get(0).equals(catalog);
        if (isOurs && name.size() == 3 && role == Role.READER && SystemTables.isBuiltIn(name.get(1), schemas)) {
            if (!SystemTables.isOpenToAll(name.subList(1, 3))) {
                caller.requireAdmin("read the system tables that describe every project");
            }
        } else if (isOurs && name.size() == 4) {
            caller.require(role, name.get(1));
        } else {
            throw AllowedSql.refusal("the table " + String.join(".", isOurs ? name.subList(1, name.size()) : name));
        }
    }

    /** Spark would run a job for a {@code SELECT} of constants, by which tools test their connections. */
    private static LogicalPlan withoutJob(LogicalPlan query) {
        return query instanceof Project select
                        && select.child() instanceof OneRowRelation
                        && query.subqueries().isEmpty()
                ? query.withNewChildren(
                        ScalaInterop.seq(List.of(localRows(new StructType(), List.of(RowFactory.create())))))
                : query;
    }

    static LogicalPlan localRows(StructType columns, List<Row> rows) {
        return LocalRelation.fromExternalRows(
                ScalaInterop.<Attribute>seq(ScalaInterop.list(DataTypeUtils.toAttributes(columns))),
                ScalaInterop.seq(rows));
    }
}
