package dev.kiln.loader.procedure;

import dev.kiln.catalog.InternalCatalog;
import dev.kiln.catalog.TableTarget;
import dev.kiln.error.ErrorCode;
import dev.kiln.loader.rebuild.LayoutChange;
import dev.kiln.loader.rebuild.Rebuild;
import dev.kiln.loader.rebuild.RebuildLimits;
import dev.kiln.loader.rebuild.RebuildListener;
import dev.kiln.loader.rebuild.RebuildRequest;
import dev.kiln.loader.rebuild.RebuildResult;
import dev.kiln.metadata.job.JobKind;
import dev.kiln.metadata.job.JobState;
import dev.kiln.table.setting.Durations;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructType;

/** {@code system.rebuild}. */
final class RebuildProcedure implements Procedure {

    private static final Parameter<Long> BATCH_ROWS = Parameter.whole("batch_rows");
    private static final Parameter<Long> MAX_BATCHES = Parameter.whole("max_batches");
    private static final Parameter<String> MAX_RUNTIME = Parameter.text("max_runtime");
    private static final Parameter<String> IF_OLDER_THAN = Parameter.text("if_older_than");
    private static final Parameter<Boolean> ABORT = Parameter.flag("abort");
    private static final Parameter<String> ORDER_BY = Parameter.text("order_by");
    private static final Parameter<String> PARTITION_BY = Parameter.text("partition_by");
    private static final Parameter<String> BUCKET_BY = Parameter.text("bucket_by");
    private static final Parameter<String> COLUMN_TYPES = Parameter.text("column_types");
    private static final Parameter<String> UNIQUE_KEY = Parameter.text("unique_key");

    @Override
    public String name() {
        return "rebuild";
    }

    @Override
    public List<Parameter<?>> parameters() {
        return List.of(
                TABLE,
                BATCH_ROWS,
                MAX_BATCHES,
                MAX_RUNTIME,
                IF_OLDER_THAN,
                ABORT,
                ORDER_BY,
                PARTITION_BY,
                BUCKET_BY,
                COLUMN_TYPES,
                UNIQUE_KEY);
    }

    @Override
    public StructType output() {
        return StructType.fromDDL("state string, progress double, batches bigint, version bigint, note string");
    }

    @Override
    public Optional<JobKind> jobKind(Arguments arguments) {
        return Optional.of(JobKind.REBUILD)
                .filter(kind -> !arguments.optional(ABORT).orElse(false));
    }

    @Override
    public void check(SparkSession spark, InternalCatalog catalog, Arguments arguments) {
        Rebuild.check(request(TableTarget.in(catalog, spark, arguments.required(TABLE)), arguments));
    }

    @Override
    public JobState stateAfter(List<Row> result) {
        return result.get(0).getString(0).equals(RebuildResult.State.PAUSED.toString())
                ? JobState.PAUSED
                : JobState.SUCCEEDED;
    }

    @Override
    public List<Row> call(SparkSession spark, InternalCatalog catalog, Arguments arguments) {
        TableTarget table = TableTarget.in(catalog, spark, arguments.required(TABLE));
        RebuildResult result = arguments.optional(ABORT).orElse(false)
                ? abort(table, arguments)
                : Rebuild.run(spark, request(table, arguments), RebuildListener.REPORTING);
        return List.of(RowFactory.create(
                result.state().toString(), result.progress(), result.batches(), result.version(), result.note()));
    }

    private RebuildResult abort(TableTarget table, Arguments arguments) {
        for (Parameter<?> other : parameters()) {
            if (!other.equals(TABLE)
                    && !other.equals(ABORT)
                    && arguments.optional(other).isPresent()) {
                throw ErrorCode.INVALID_ARGUMENT.error("system.rebuild takes no " + other.name()
                        + " together with abort. Abort in a call of its own.");
            }
        }
        return Rebuild.abort(table);
    }

    private static RebuildRequest request(TableTarget table, Arguments arguments) {
        return new RebuildRequest(
                table,
                new LayoutChange(
                        arguments.optional(ORDER_BY),
                        arguments.optional(PARTITION_BY),
                        arguments.optional(BUCKET_BY),
                        arguments.optional(COLUMN_TYPES),
                        arguments.optional(UNIQUE_KEY)),
                new RebuildLimits(
                        arguments.optional(BATCH_ROWS).orElse(RebuildLimits.DEFAULT.batchRows()),
                        arguments.optional(MAX_BATCHES).orElse(RebuildLimits.DEFAULT.maxBatches()),
                        duration(arguments, MAX_RUNTIME)),
                duration(arguments, IF_OLDER_THAN));
    }

    private static Optional<Duration> duration(Arguments arguments, Parameter<String> parameter) {
        return arguments
                .optional(parameter)
                .map(text -> Durations.parse(text)
                        .orElseThrow(() -> ErrorCode.INVALID_ARGUMENT.error(
                                "The argument " + parameter.name() + " of system.rebuild cannot be '" + text
                                        + "'. Give a duration in weeks or less, such as '10 minutes'.")));
    }
}
