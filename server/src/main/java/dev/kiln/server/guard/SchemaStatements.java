package dev.kiln.server.guard;

import dev.kiln.catalog.InternalCatalog;
import dev.kiln.catalog.Listing;
import dev.kiln.catalog.Schemas;
import dev.kiln.catalog.SystemTables;
import dev.kiln.compat.ScalaInterop;
import dev.kiln.compat.Statements;
import dev.kiln.error.ErrorCode;
import dev.kiln.loader.table.DatabaseReports;
import dev.kiln.metadata.Namespace;
import dev.kiln.metadata.Role;
import dev.kiln.server.access.Caller;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.PlanWithUnresolvedIdentifier;
import org.apache.spark.sql.catalyst.plans.logical.CreateNamespace;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.ShowTables;
import org.apache.spark.sql.connector.catalog.SupportsNamespaces;
import org.apache.spark.sql.execution.command.SetNamespaceCommand;
import org.apache.spark.sql.types.StructType;
import scala.Option;

/**
 * The statements about namespaces in a user's session. Tools know one level of them, so a name of one part is a schema, as
 * {@link Schemas} reads it.
 */
public final class SchemaStatements {
    private static final LogicalPlan NOTHING = QueryGuard.localRows(new StructType(), List.of());

    private final SparkSession spark;
    private final InternalCatalog catalog;
    private final Caller caller;
    private final QueryGuard queries;

    /** The session must be the active one. */
    public SchemaStatements(SparkSession spark, InternalCatalog catalog, Caller caller) {
        this.spark = spark;
        this.catalog = catalog;
        this.caller = caller;
        this.queries = QueryGuard.inSession(spark, catalog, caller);
    }

    /** Starts a user who has no role in the project {@code default} in the first of their own. */
    public void enterHome() {
        spark.sessionState().catalogManager().setCurrentCatalog(catalog.name());
        Stream.concat(
                        Stream.of(Namespace.DEFAULT.project()),
                        caller.grants().keySet().stream()
                                .map(Namespace::project)
                                .sorted())
                .filter(caller::mayRead)
                .findFirst()
                .ifPresent(project -> enter(Namespace.defaultOf(project)));
    }

    /** As in Spark, a project comes before a database of its name. Every client starts with {@code USE default}. */
    public void use(List<String> given) {
        Schemas schemas = catalog.schemas();
        List<String> name = queries.inCatalog(given);
        boolean isDefault = name.size() == 1 && name.get(0).equalsIgnoreCase(Namespace.DEFAULT.project());
        if ((name.size() == 1 && name.get(0).equalsIgnoreCase(catalog.name()))
                || (isDefault && !caller.mayRead(name.get(0)))) {
            if (caller.mayRead(schemas.currentProject())) {
                enter(Namespace.defaultOf(schemas.currentProject()));
            }
            return;
        }
        enter(
                name.size() == 1 && schemas.isProject(name.get(0))
                        ? Namespace.defaultOf(name.get(0))
                        : queries.database(name, Role.READER));
    }

    /** The plan that is left to run. Empty for any other statement. */
    Optional<LogicalPlan> take(LogicalPlan parsed) {
        if (parsed instanceof SetNamespaceCommand command) {
            use(ScalaInterop.list(command.namespace()));
            return Optional.of(NOTHING);
        }
        if (parsed instanceof ShowTables show) {
            List<String> name = queries.inCatalog(nameIn(parsed));
            if (name.size() == 1
                    && SystemTables.isBuiltIn(name.get(0), catalog.schemas())
                    && !catalog.namespaceExists(new String[] {name.get(0)})) {
                return Optional.of(naming(parsed, Namespace.ofProject(name.get(0))));
            }
            queries.database(name, Role.READER);
            String pattern = ScalaInterop.optional(show.pattern()).orElse("*");
            return Optional.of(QueryGuard.localRows(
                    parsed.schema(), DatabaseReports.of(catalog, name).tables(spark, pattern)));
        }
        if (parsed instanceof CreateNamespace create) {
            return Optional.of(create(create));
        }
        return Optional.ofNullable(
                switch (parsed.nodeName()) {
                    case "SetCatalogAndNamespace" -> {
                        use(nameIn(parsed));
                        yield NOTHING;
                    }
                    case "ShowNamespaces", "ShowNamespacesCommand" -> list(parsed);
                    case "ShowCatalogsCommand" -> names(parsed, Stream.of(catalog.name()), "*");
                    case "ShowCurrentNamespaceCommand" -> parsed;
                    case "DescribeNamespace" ->
                        naming(parsed, projectOr(queries.database(nameIn(parsed), Role.READER), parsed, true));
                    case "DropNamespace" ->
                        naming(
                                parsed,
                                projectOr(queries.database(nameIn(parsed), Role.MANAGER), parsed, caller.admin()));
                    case "CommentOnNamespace" ->
                        naming(parsed, projectOr(queries.database(nameIn(parsed), Role.MANAGER), parsed, true));
                    default -> null;
                });
    }

    /** One part makes a project for a global admin, as in Spark, and for others a database of the current project. */
    private LogicalPlan create(CreateNamespace create) {
        List<String> name = queries.inCatalog(nameIn(create));
        Schemas schemas = catalog.schemas();
        if (name.size() == 1 && schemas.exists(queries.database(name, Role.READER))) {
            if (create.ifNotExists()) {
                return NOTHING;
            }
            throw ErrorCode.NAMESPACE_ALREADY_EXISTS.error(
                    "The schema " + name.get(0) + " already exists. Use it, or choose another name.");
        }
        Namespace database = queries.database(name, Role.MANAGER);
        if (!Set.of(SupportsNamespaces.PROP_COMMENT)
                .containsAll(ScalaInterop.asJava(create.properties()).keySet())) {
            caller.requireAdmin("give a namespace properties in SQL");
        }
        caller.requireMayCreate(database, schemas.namespaces());
        boolean makesProject = caller.admin() && name.size() == 1 && name.get(0).equals(database.database());
        return naming(create, makesProject ? Namespace.ofProject(name.get(0)) : database);
    }

    private LogicalPlan list(LogicalPlan show) {
        Schemas schemas = catalog.schemas();
        List<String> within = queries.inCatalog(nameIn(show));
        String pattern = ScalaInterop.optional((Option<?>) show.productElement(1))
                .map(String::valueOf)
                .orElse("*");
        if (within.isEmpty() || within.get(0).equalsIgnoreCase(catalog.name())) {
            return names(
                    show, schemas.all().stream().map(schemas::nameOf).sorted(String.CASE_INSENSITIVE_ORDER), pattern);
        }
        caller.require(Role.READER, within.get(0));
        return naming(
                show, within.size() == 1 ? Namespace.ofProject(within.get(0)) : queries.database(within, Role.READER));
    }

    /** The project itself, if the statement has named it and may mean it. */
    private Namespace projectOr(Namespace database, LogicalPlan parsed, boolean mayMeanProject) {
        List<String> name = queries.inCatalog(nameIn(parsed));
        return mayMeanProject
                        && database.isDefault()
                        && name.size() == 1
                        && name.get(0).equalsIgnoreCase(database.project())
                ? Namespace.ofProject(database.project())
                : database;
    }

    private void enter(Namespace database) {
        boolean isStored =
                catalog.warehouse().metastore().namespaces().find(database).isPresent();
        // The project alone is what the schema is called, and is all that there is of a default database that holds
        // nothing.
        boolean byProject = database.isDefault()
                && (!isStored
                        || !catalog.namespaceExists(new String[] {database.project(), database.project()})
                        || database.equals(Namespace.DEFAULT));
        spark.sessionState()
                .catalogManager()
                .setCurrentNamespace(
                        byProject
                                ? new String[] {database.project()}
                                : new String[] {database.project(), database.database()});
    }

    private LogicalPlan naming(LogicalPlan command, Namespace namespace) {
        List<String> name = Stream.of(
                        Stream.of(catalog.name(), namespace.project()), Stream.ofNullable(namespace.database()))
                .flatMap(parts -> parts)
                .toList();
        return command.mapChildren(child -> Statements.withNameIn(child, name));
    }

    private static LogicalPlan names(LogicalPlan show, Stream<String> names, String pattern) {
        return QueryGuard.localRows(
                show.schema(),
                names.filter(name -> Listing.matches(name, pattern))
                        .map(RowFactory::create)
                        .toList());
    }

    /** Empty for the current namespace. */
    private static List<String> nameIn(LogicalPlan command) {
        LogicalPlan name = command.children().head();
        if (name instanceof PlanWithUnresolvedIdentifier) {
            throw AllowedSql.refusal("IDENTIFIER");
        }
        return Statements.nameIn(name).orElse(List.of());
    }
}
