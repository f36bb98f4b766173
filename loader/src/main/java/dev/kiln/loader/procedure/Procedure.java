package dev.kiln.loader.procedure;

import dev.kiln.catalog.InternalCatalog;
import dev.kiln.metadata.job.JobKind;
import dev.kiln.metadata.job.JobState;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructType;

/** What {@code CALL system.<name>} runs. To add one, implement this and list it in {@link BoundProcedure}. */
interface Procedure {
    Parameter<String> TABLE = Parameter.text("table");

    String name();

    /** In the order of positional arguments. */
    List<Parameter<?>> parameters();

    StructType output();

    /** Takes the names of a call's arguments. */
    default StructType outputGiven(List<String> arguments) {
        return output();
    }

    /** The kind of job that a call is, if it is one. */
    default Optional<JobKind> jobKind(Arguments arguments) {
        return JobKind.named(name());
    }

    /** Refuses a call that is to be queued, for whatever can be seen quickly to be wrong with it. */
    default void check(SparkSession spark, InternalCatalog catalog, Arguments arguments) {}

    /** The state in which a call with this result leaves its job. */
    default JobState stateAfter(List<Row> result) {
        return JobState.SUCCEEDED;
    }

    List<Row> call(SparkSession spark, InternalCatalog catalog, Arguments arguments);
}
