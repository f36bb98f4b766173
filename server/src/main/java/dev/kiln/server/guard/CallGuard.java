package dev.kiln.server.guard;

import dev.kiln.catalog.InternalCatalog;
import dev.kiln.catalog.SourceNames;
import dev.kiln.compat.Catalyst;
import dev.kiln.compat.ScalaInterop;
import dev.kiln.compat.SparkTypes;
import dev.kiln.compat.Trees;
import dev.kiln.error.ErrorCode;
import dev.kiln.loader.procedure.BoundProcedure;
import dev.kiln.loader.sql.CallCommand;
import dev.kiln.metadata.Role;
import dev.kiln.server.access.Caller;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.OneRowRelation;
import org.apache.spark.sql.types.DataTypes;

/** Checks a {@code CALL}, and gives its table its full name. */
record CallGuard(InternalCatalog catalog, SparkSession spark, Caller caller, QueryGuard queries) {
    private static final Set<String> FOR_MANAGERS = Set.of(
            "load", "drop_partitions", "refresh", "rebuild", "restore", "optimize", "vacuum", "maintain", "check");

    private static final Set<String> JOB_CONTROLS = Set.of("cancel", "pause", "resume");

    LogicalPlan check(CallCommand call) {
        BoundProcedure procedure = call.procedure();
        if (procedure.catalog().warehouse() != catalog.warehouse()) {
            throw AllowedSql.refusal("the catalog " + procedure.catalog().name());
        }
        List<Expression> values = new ArrayList<>(call.values());
        AllowedSql.IN_SESSION.check(Trees.project(
                values.stream().map(value -> Catalyst.alias(value, "value")).toList(), new OneRowRelation()));
        if (call.subqueries().nonEmpty()) {
            throw AllowedSql.refusal("a subquery in a CALL");
        }
        List<String> parameters = procedure.parameters();
        int table = parameters.indexOf("table");
        if (table >= 0) {
            String written = text(values.get(table));
            List<String> name = new SourceNames(spark)
                    .parse(written)
                    .orElseThrow(() -> ErrorCode.INVALID_NAME.error(
                            "'" + written + "' is not a table's name. Write it like db.events."));
            values.set(
                    table, Literal.create(SourceNames.quote(queries.table(name, Role.MANAGER)), DataTypes.StringType));
        }
        if (JOB_CONTROLS.contains(procedure.name())) {
            // The procedure itself keeps a user to their own queries.
            int job = parameters.indexOf("job_id");
            if (job >= 0) {
                requireManagerOf(text(values.get(job)));
            }
        } else if (table < 0 || !FOR_MANAGERS.contains(procedure.name())) {
            caller.requireAdmin("call system." + procedure.name() + (table < 0 ? " without a table" : ""));
        }
        return new CallCommand(procedure, ScalaInterop.seq(values));
    }

    private void requireManagerOf(String jobId) {
        boolean isManaged = catalog.warehouse()
                .metastore()
                .jobs()
                .find(jobId)
                .map(job -> job.spec().table())
                .filter(table -> caller.has(Role.MANAGER, table.project()))
                .isPresent();
        if (!isManaged) {
            caller.requireAdmin("control a job outside the projects that they manage");
        }
    }

    private static String text(Expression value) {
        if (!(value instanceof Literal literal)
                || !SparkTypes.isString(literal.dataType())
                || literal.value() == null) {
            throw AllowedSql.refusal("anything but a string in quotes for the table or the job of a CALL");
        }
        return literal.value().toString();
    }
}
