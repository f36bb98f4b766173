package dev.kiln.server.guard;

import dev.kiln.compat.PlanNodes;
import dev.kiln.compat.ScalaInterop;
import dev.kiln.compat.SparkLine;
import dev.kiln.compat.Statements;
import dev.kiln.compat.Trees;
import dev.kiln.error.ErrorCode;
import dev.kiln.server.access.Refusal;
import dev.kiln.table.runtime.SqlFragments;
import dev.kiln.views.definition.MergeState;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.apache.spark.sql.catalyst.analysis.ExpressionWithUnresolvedIdentifier;
import org.apache.spark.sql.catalyst.analysis.MultiAlias;
import org.apache.spark.sql.catalyst.analysis.PlanWithUnresolvedIdentifier;
import org.apache.spark.sql.catalyst.analysis.RelationTimeTravel;
import org.apache.spark.sql.catalyst.analysis.ResolvedInlineTable;
import org.apache.spark.sql.catalyst.analysis.UnresolvedAlias;
import org.apache.spark.sql.catalyst.analysis.UnresolvedAttribute;
import org.apache.spark.sql.catalyst.analysis.UnresolvedExtractValue;
import org.apache.spark.sql.catalyst.analysis.UnresolvedFieldName;
import org.apache.spark.sql.catalyst.analysis.UnresolvedFieldPosition;
import org.apache.spark.sql.catalyst.analysis.UnresolvedFunction;
import org.apache.spark.sql.catalyst.analysis.UnresolvedGenerator;
import org.apache.spark.sql.catalyst.analysis.UnresolvedHaving;
import org.apache.spark.sql.catalyst.analysis.UnresolvedInlineTable;
import org.apache.spark.sql.catalyst.analysis.UnresolvedOrdinal;
import org.apache.spark.sql.catalyst.analysis.UnresolvedRegex;
import org.apache.spark.sql.catalyst.analysis.UnresolvedRelation;
import org.apache.spark.sql.catalyst.analysis.UnresolvedStar;
import org.apache.spark.sql.catalyst.analysis.UnresolvedSubqueryColumnAliases;
import org.apache.spark.sql.catalyst.analysis.UnresolvedTVFAliases;
import org.apache.spark.sql.catalyst.analysis.UnresolvedTableValuedFunction;
import org.apache.spark.sql.catalyst.expressions.ApplyFunctionExpression;
import org.apache.spark.sql.catalyst.expressions.CurrentCatalog;
import org.apache.spark.sql.catalyst.expressions.CurrentDatabase;
import org.apache.spark.sql.catalyst.expressions.CurrentUser;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.SparkVersion;
import org.apache.spark.sql.catalyst.expressions.UserDefinedExpression;
import org.apache.spark.sql.catalyst.parser.CatalystSqlParser;
import org.apache.spark.sql.catalyst.parser.ParseException;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.CTERelationDef;
import org.apache.spark.sql.catalyst.plans.logical.CTERelationRef;
import org.apache.spark.sql.catalyst.plans.logical.Command;
import org.apache.spark.sql.catalyst.plans.logical.Distinct;
import org.apache.spark.sql.catalyst.plans.logical.Except;
import org.apache.spark.sql.catalyst.plans.logical.Expand;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.Generate;
import org.apache.spark.sql.catalyst.plans.logical.GlobalLimit;
import org.apache.spark.sql.catalyst.plans.logical.InsertIntoDir;
import org.apache.spark.sql.catalyst.plans.logical.Intersect;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LateralJoin;
import org.apache.spark.sql.catalyst.plans.logical.LocalLimit;
import org.apache.spark.sql.catalyst.plans.logical.LocalRelation;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Offset;
import org.apache.spark.sql.catalyst.plans.logical.OneRowRelation;
import org.apache.spark.sql.catalyst.plans.logical.ParsedStatement;
import org.apache.spark.sql.catalyst.plans.logical.Pivot;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.RepartitionByExpression;
import org.apache.spark.sql.catalyst.plans.logical.ResolvedHint;
import org.apache.spark.sql.catalyst.plans.logical.Sample;
import org.apache.spark.sql.catalyst.plans.logical.ScriptTransformation;
import org.apache.spark.sql.catalyst.plans.logical.Sort;
import org.apache.spark.sql.catalyst.plans.logical.SubqueryAlias;
import org.apache.spark.sql.catalyst.plans.logical.Union;
import org.apache.spark.sql.catalyst.plans.logical.Unpivot;
import org.apache.spark.sql.catalyst.plans.logical.UnresolvedHint;
import org.apache.spark.sql.catalyst.plans.logical.UnresolvedWith;
import org.apache.spark.sql.catalyst.plans.logical.Window;
import org.apache.spark.sql.catalyst.plans.logical.WithCTE;
import org.apache.spark.sql.catalyst.plans.logical.WithWindowDefinition;
import org.apache.spark.sql.catalyst.trees.TreeNode;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;

/** The operators and expressions that a query may have. What is not listed is refused, whatever a later Spark adds. */
enum AllowedSql {
    /** For a query that comes alone, in a session that others use too. */
    ALONE,

    /** For a session of the user's own, which tools ask about, and whose statements may make rows from nothing. */
    IN_SESSION;

    private static final Set<String> OF_SESSION = Set.of(
            "current_catalog", "current_database", "current_schema", "current_user", "session_user", "user", "version");

    private static final Set<Class<?>> OF_SESSION_CLASSES =
            Set.of(CurrentCatalog.class, CurrentDatabase.class, CurrentUser.class, SparkVersion.class);

    private static final Set<String> TABLE_FUNCTIONS = Set.of(
            "explode",
            "explode_outer",
            "inline",
            "inline_outer",
            "json_tuple",
            "posexplode",
            "posexplode_outer",
            "stack");

    /** A fourth would be the number of tasks. */
    private static final int MAX_ARGUMENTS_OF_RANGE = 3;

    private static final Set<Class<?>> OPERATORS = Set.of(
            Aggregate.class,
            CTERelationDef.class,
            CTERelationRef.class,
            DataSourceV2Relation.class,
            Distinct.class,
            Except.class,
            Expand.class,
            Filter.class,
            Generate.class,
            GlobalLimit.class,
            Intersect.class,
            Join.class,
            LateralJoin.class,
            LocalLimit.class,
            LocalRelation.class,
            Offset.class,
            OneRowRelation.class,
            Pivot.class,
            Project.class,
            org.apache.spark.sql.catalyst.plans.logical.Range.class,
            RelationTimeTravel.class,
            ResolvedHint.class,
            ResolvedInlineTable.class,
            Sample.class,
            Sort.class,
            SubqueryAlias.class,
            Union.class,
            Unpivot.class,
            UnresolvedHaving.class,
            UnresolvedInlineTable.class,
            UnresolvedRelation.class,
            UnresolvedSubqueryColumnAliases.class,
            UnresolvedWith.class,
            org.apache.spark.sql.catalyst.plans.logical.View.class,
            Window.class,
            WithCTE.class,
            WithWindowDefinition.class);

    /** What the parser makes beside the expressions of Spark's own package, and Kiln's one function. */
    private static final Set<Class<?>> EXPRESSIONS = Set.of(
            MergeState.class,
            MultiAlias.class,
            UnresolvedAlias.class,
            UnresolvedAttribute.class,
            UnresolvedExtractValue.class,
            UnresolvedOrdinal.class,
            UnresolvedRegex.class,
            UnresolvedStar.class);

    /** The others let a query ask for any number of tasks. */
    private static final Set<String> HINTS = Set.of(
            "BROADCAST",
            "BROADCASTJOIN",
            "MAPJOIN",
            "MERGE",
            "MERGEJOIN",
            "SHUFFLE_MERGE",
            "SHUFFLE_HASH",
            "SHUFFLE_REPLICATE_NL");

    private static final Map<Class<?>, String> SPELLINGS = Map.of(
            ScriptTransformation.class, "TRANSFORM",
            UnresolvedTableValuedFunction.class, "a table-valued function",
            UnresolvedTVFAliases.class, "a table-valued function",
            PlanWithUnresolvedIdentifier.class, "IDENTIFIER",
            ExpressionWithUnresolvedIdentifier.class, "IDENTIFIER",
            RepartitionByExpression.class, "DISTRIBUTE BY or CLUSTER BY");

    /** Takes a parsed or an analysed plan, and looks nothing up. */
    void check(LogicalPlan plan) {
        PlanParts.of(plan).forEach(this::checkPart);
    }

    /** Takes text that Spark will parse as it is, with no variables filled in. */
    void checkExpression(String sql) {
        try {
            check(Trees.filter(
                    SqlFragments.parse(sql, new CatalystSqlParser()::parseExpression), PlanNodes.noRows(List.of())));
        } catch (ParseException e) {
            throw ErrorCode.INVALID_SQL.error("A column's default is not one expression. Give a constant.", e);
        }
    }

    /** For a parsed command that is allowed itself. Its names are the caller's to check. */
    void checkWithin(LogicalPlan command) {
        for (TreeNode<?> part : PlanParts.of(command)) {
            boolean isClause = part instanceof LogicalPlan node
                    ? node == command || Statements.nameIn(node).isPresent()
                    : part instanceof UnresolvedFieldName
                            || part instanceof UnresolvedFieldPosition
                            || part.getClass().getPackageName().equals(LogicalPlan.class.getPackageName());
            if (!isClause) {
                checkPart(part);
            }
        }
    }

    private void checkPart(TreeNode<?> part) {
        if (part instanceof UnresolvedFunction call) {
            checkFunction(ScalaInterop.list(call.nameParts()));
        } else if (part instanceof UnresolvedGenerator call) {
            checkFunction(ScalaInterop.list(call.name().nameParts()));
        } else if (part instanceof UnresolvedHint hint) {
            require(HINTS.contains(hint.name().toUpperCase(Locale.ROOT)), "the hint " + hint.name());
        } else if (this == IN_SESSION && part instanceof UnresolvedTableValuedFunction call) {
            String name = String.join(".", ScalaInterop.list(call.name())).toLowerCase(Locale.ROOT);
            require(
                    TABLE_FUNCTIONS.contains(name)
                            || (name.equals("range") && call.functionArgs().size() <= MAX_ARGUMENTS_OF_RANGE),
                    name.equals("range") ? "range with a number of tasks" : "the table-valued function " + name);
        } else if (!SparkLine.NEW_QUERY_NODES.contains(part.getClass())
                && !(this == IN_SESSION
                        && (part instanceof UnresolvedTVFAliases || OF_SESSION_CLASSES.contains(part.getClass())))
                && !(part instanceof Expression expression
                        ? isAllowed(expression)
                        : OPERATORS.contains(part.getClass()))) {
            throw refusal(spell(part));
        }
    }

    static Refusal refusal(String what) {
        return Refusal.Reason.FORBIDDEN.because(
                "The server does not run SQL that uses " + what + ". Leave that out, or use 'kiln sql'.");
    }

    private void checkFunction(List<String> name) {
        if (this == IN_SESSION && OF_SESSION.contains(String.join(".", name).toLowerCase(Locale.ROOT))) {
            return;
        }
        if (name.size() == 1 && !AllowedFunctions.exists(name.get(0))) {
            throw ErrorCode.INVALID_SQL.error("There is no built-in function " + name.get(0) + ". Check its spelling.");
        }
        require(AllowedFunctions.include(name), "the function " + String.join(".", name));
    }

    private static boolean isAllowed(Expression expression) {
        boolean isSparks = expression.getClass().getName().startsWith(Expression.class.getPackageName() + ".")
                && !(expression instanceof UserDefinedExpression || expression instanceof ApplyFunctionExpression);
        return isSparks ? !AllowedFunctions.exclude(expression) : EXPRESSIONS.contains(expression.getClass());
    }

    private static String spell(TreeNode<?> part) {
        if (part instanceof Command || part instanceof ParsedStatement || part instanceof InsertIntoDir) {
            return "a statement that writes";
        }
        return SPELLINGS.getOrDefault(
                part.getClass(), part instanceof Expression expression ? expression.prettyName() : part.nodeName());
    }

    private static void require(boolean allowed, String what) {
        if (!allowed) {
            throw refusal(what);
        }
    }
}
