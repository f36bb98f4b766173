package dev.kiln.server.guard;

import dev.kiln.catalog.InternalCatalog;
import dev.kiln.catalog.Listing;
import dev.kiln.catalog.TableTarget;
import dev.kiln.compat.RowChangeGuard;
import dev.kiln.compat.ScalaInterop;
import dev.kiln.compat.Statements;
import dev.kiln.error.ErrorCode;
import dev.kiln.loader.sql.CallCommand;
import dev.kiln.loader.sql.Footprint;
import dev.kiln.loader.sql.StatementCommand;
import dev.kiln.metadata.Role;
import dev.kiln.metadata.TableName;
import dev.kiln.server.access.Caller;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import org.apache.commons.lang3.StringUtils;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.CTESubstitution;
import org.apache.spark.sql.catalyst.analysis.LocalTempView$;
import org.apache.spark.sql.catalyst.analysis.UnresolvedRelation;
import org.apache.spark.sql.catalyst.parser.ParseException;
import org.apache.spark.sql.catalyst.plans.logical.AddColumns;
import org.apache.spark.sql.catalyst.plans.logical.Command;
import org.apache.spark.sql.catalyst.plans.logical.DeleteFromTable;
import org.apache.spark.sql.catalyst.plans.logical.InsertIntoStatement;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.MergeIntoTable;
import org.apache.spark.sql.catalyst.plans.logical.ParsedStatement;
import org.apache.spark.sql.catalyst.plans.logical.RenameColumn;
import org.apache.spark.sql.catalyst.plans.logical.RenameTable;
import org.apache.spark.sql.catalyst.plans.logical.SetTableProperties;
import org.apache.spark.sql.catalyst.plans.logical.ShowFunctions;
import org.apache.spark.sql.catalyst.plans.logical.SubqueryAlias;
import org.apache.spark.sql.catalyst.plans.logical.UnresolvedTableSpec;
import org.apache.spark.sql.catalyst.plans.logical.UnresolvedWith;
import org.apache.spark.sql.catalyst.plans.logical.UnsetTableProperties;
import org.apache.spark.sql.catalyst.plans.logical.UpdateTable;
import org.apache.spark.sql.execution.CommandExecutionMode;
import org.apache.spark.sql.execution.QueryExecution;
import org.apache.spark.sql.execution.command.CreateViewCommand;
import org.apache.spark.sql.execution.command.DescribeQueryCommand;
import org.apache.spark.sql.execution.command.ExplainCommand;
import org.apache.spark.sql.execution.command.ResetCommand;
import org.apache.spark.sql.execution.command.SetCommand;

/**
 * Checks any statement in a user's own session, which must be the active one. What is not listed here is refused. Reading takes the
 * role reader in the table's project, and changing the role manager.
 */
public final class StatementGuard {
    /** By the names of their classes, some of which only one line of Spark has. */
    private static final Set<String> CHANGES = Set.of(
            "CreateTable",
            "CreateTableAsSelect",
            "ReplaceTable",
            "ReplaceTableAsSelect",
            "DropTable",
            "TruncateTable",
            "RenameTable",
            "AddColumns",
            "DropColumns",
            "RenameColumn",
            "AlterColumn",
            "AlterColumns",
            "SetTableProperties",
            "UnsetTableProperties",
            "CommentOnTable");

    private static final Set<String> DESCRIPTIONS = Set.of(
            "DescribeRelation",
            "DescribeColumn",
            "ShowColumns",
            "ShowTableProperties",
            "ShowCreateTable",
            "RefreshTable");

    private final SparkSession spark;
    private final InternalCatalog catalog;
    private final Caller caller;
    private final QueryGuard queries;
    private final PropertyGuard properties;

    /** {@code onlyReads} says that it may be abandoned at any moment. */
    public record Checked(QueryExecution execution, boolean onlyReads) {}

    public StatementGuard(SparkSession spark, InternalCatalog catalog, Caller caller) {
        this.spark = spark;
        this.catalog = catalog;
        this.caller = caller;
        this.queries = QueryGuard.inSession(spark, catalog, caller);
        this.properties = new PropertyGuard(caller);
    }

    /** A statement that only changes the session has been run by the time that this returns. */
    public Checked check(String sql) throws ParseException {
        LogicalPlan parsed = QueryText.parseStatement(spark, sql);
        LogicalPlan statement = parsed instanceof UnresolvedWith ? CTESubstitution.apply(parsed) : parsed;
        if (!(statement instanceof Command || statement instanceof ParsedStatement || changesRows(statement))) {
            return new Checked(queries.query(parsed), true);
        }
        LogicalPlan command = ofSession(statement)
                .or(() -> new SchemaStatements(spark, catalog, caller).take(statement))
                .orElseGet(() -> ofTables(statement));
        return new Checked(
                spark.sessionState().executePlan(command, CommandExecutionMode.ALL()),
                command instanceof StatementCommand own
                        && own.footprint().changed().isEmpty());
    }

    private Optional<LogicalPlan> ofSession(LogicalPlan parsed) {
        if (parsed instanceof SetCommand set) {
            return Optional.of(new SafeSettings(spark).run(set));
        }
        if (parsed instanceof ResetCommand reset) {
            return Optional.of(new SafeSettings(spark).run(reset));
        }
        if (parsed instanceof ShowFunctions show) {
            String pattern = ScalaInterop.optional(show.pattern()).orElse("*");
            return Optional.of(QueryGuard.localRows(
                    show.schema(),
                    AllowedFunctions.names().stream()
                            .filter(name -> Listing.matches(name, pattern))
                            .map(RowFactory::create)
                            .toList()));
        }
        if (parsed instanceof CreateViewCommand view && view.viewType().equals(LocalTempView$.MODULE$)) {
            queries.requireAllowed(view.originalText().get());
            return Optional.of(parsed);
        }
        if (parsed instanceof ExplainCommand explain) {
            return Optional.of(
                    new ExplainCommand(queries.query(explain.logicalPlan()).logical(), explain.mode()));
        }
        return parsed instanceof DescribeQueryCommand describe
                ? Optional.of(new DescribeQueryCommand(
                        describe.queryText(), queries.query(describe.plan()).logical()))
                : Optional.empty();
    }

    private LogicalPlan ofTables(LogicalPlan parsed) {
        if (parsed instanceof StatementCommand own) {
            check(own.footprint());
            return parsed;
        }
        if (parsed instanceof CallCommand call) {
            return new CallGuard(catalog, spark, caller, queries).check(call);
        }
        boolean isDescription = DESCRIPTIONS.contains(parsed.nodeName());
        if ((isDescription || parsed.nodeName().equals("DropView"))
                && Statements.nameIn(parsed.children().head())
                        .filter(queries::isTemporaryView)
                        .isPresent()) {
            return parsed;
        }
        if (!isDescription
                && !CHANGES.contains(parsed.nodeName())
                && !changesRows(parsed)
                && !(parsed instanceof InsertIntoStatement)) {
            throw AllowedSql.refusal(String.join(
                            " ",
                            StringUtils.splitByCharacterTypeCamelCase(
                                    StringUtils.removeEnd(parsed.nodeName(), "Command")))
                    .toUpperCase(Locale.ROOT));
        }
        if (CHANGES.contains(parsed.nodeName())) {
            // A default is computed for whoever writes later, so it may know nothing of this session.
            Statements.defaultsOf(parsed).forEach(AllowedSql.ALONE::checkExpression);
        }
        AllowedSql.IN_SESSION.checkWithin(parsed);
        if (parsed instanceof InsertIntoStatement insert) {
            UnresolvedRelation table = targetIn(insert.table());
            return queries.bindWithin(Statements.withTable(
                    insert, Statements.withName(table, changed(ScalaInterop.list(table.multipartIdentifier())))));
        }
        if (changesRows(parsed)) {
            LogicalPlan bound = queries.bindWithin(parsed);
            changed(ScalaInterop.list(targetIn(bound.children().head()).multipartIdentifier()));
            return RowChangeGuard.guard(bound, InternalCatalog.class, spark);
        }
        List<String> given =
                Statements.nameIn(parsed.children().head()).orElseThrow(() -> AllowedSql.refusal("IDENTIFIER"));
        List<String> table = isDescription ? queries.table(given, Role.READER) : changed(given);
        LogicalPlan named = parsed.mapChildren(
                child -> Statements.nameIn(child).isPresent() ? Statements.withNameIn(child, table) : child);
        return queries.bindWithin(withClausesChecked(named, table));
    }

    private LogicalPlan withClausesChecked(LogicalPlan command, List<String> table) {
        ScalaInterop.asJava(command.productIterator()).forEachRemaining(field -> {
            if (field instanceof UnresolvedTableSpec spec) {
                properties.check(spec);
            }
        });
        if (command instanceof SetTableProperties set) {
            properties.check(ScalaInterop.asJava(set.properties()).keySet());
        } else if (command instanceof UnsetTableProperties unset) {
            properties.check(ScalaInterop.list(unset.propertyKeys()));
        } else if (command instanceof AddColumns || command instanceof RenameColumn) {
            properties.checkNewColumns(
                    TableTarget.of(catalog, new TableName(table.get(1), table.get(2), table.get(3))));
        } else if (command instanceof RenameTable rename) {
            List<String> to = ScalaInterop.list(rename.newName());
            return Statements.withNewName(
                    rename,
                    queries.table(
                            to.size() == 1 ? List.of(catalog.name(), table.get(1), table.get(2), to.get(0)) : to,
                            Role.MANAGER));
        }
        return command;
    }

    private void check(Footprint footprint) {
        footprint.read().forEach(project -> require(Role.READER, project));
        footprint.changed().forEach(project -> require(Role.MANAGER, project));
        properties.check(footprint.properties());
        footprint.queries().forEach(queries::requireAllowed);
    }

    private void require(Role role, Footprint.Project project) {
        if (project.catalog().warehouse() != catalog.warehouse()) {
            throw AllowedSql.refusal("the catalog " + project.catalog().name());
        }
        caller.require(role, project.name());
    }

    private List<String> changed(List<String> name) {
        if (queries.isTemporaryView(name)) {
            throw ErrorCode.INVALID_SQL.error(name.get(0)
                    + " is a temporary view. Name a table with its schema, or drop the view with DROP VIEW.");
        }
        return queries.table(name, Role.MANAGER);
    }

    private static boolean changesRows(LogicalPlan parsed) {
        return parsed instanceof DeleteFromTable || parsed instanceof UpdateTable || parsed instanceof MergeIntoTable;
    }

    private static UnresolvedRelation targetIn(LogicalPlan target) {
        if (target instanceof SubqueryAlias alias) {
            return targetIn(alias.child());
        }
        if (!(target instanceof UnresolvedRelation table)) {
            throw AllowedSql.refusal("a change of anything but a table that is named outright");
        }
        return table;
    }
}
