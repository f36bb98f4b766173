package dev.kiln.loader.procedure;

import dev.kiln.catalog.InternalCatalog;
import dev.kiln.catalog.queries.QueryLog;
import dev.kiln.error.ErrorCode;
import dev.kiln.metadata.query.QueryState;
import dev.kiln.metadata.store.Jobs;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructType;

/** {@code system.cancel}, of a job or of a query. */
final class CancelProcedure implements Procedure {
    private static final Parameter<String> QUERY_ID = Parameter.text("query_id");
    private static final Procedure OF_JOB = new JobControlProcedure("cancel", Jobs::cancel);

    @Override
    public String name() {
        return OF_JOB.name();
    }

    @Override
    public List<Parameter<?>> parameters() {
        return List.of(JobControlProcedure.JOB_ID, QUERY_ID);
    }

    @Override
    public StructType output() {
        return OF_JOB.output();
    }

    @Override
    public StructType outputGiven(List<String> arguments) {
        return arguments.contains(QUERY_ID.name()) ? StructType.fromDDL("query_id string, state string") : output();
    }

    @Override
    public List<Row> call(SparkSession spark, InternalCatalog catalog, Arguments arguments) {
        Optional<String> query = arguments.optional(QUERY_ID);
        if (query.isEmpty()) {
            return OF_JOB.call(spark, catalog, arguments);
        }
        if (arguments.optional(JobControlProcedure.JOB_ID).isPresent()) {
            throw ErrorCode.INVALID_ARGUMENT.error("system.cancel is given both job_id and query_id. Give one.");
        }
        QueryState state = QueryLog.of(catalog.warehouse()).cancel(query.get(), QueryLog.confinedUser(spark));
        return List.of(RowFactory.create(query.get(), state.toString()));
    }
}
