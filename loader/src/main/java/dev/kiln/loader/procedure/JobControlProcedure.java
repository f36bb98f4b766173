package dev.kiln.loader.procedure;

import dev.kiln.catalog.InternalCatalog;
import dev.kiln.metadata.job.JobRecord;
import dev.kiln.metadata.store.Jobs;
import dev.kiln.table.setting.KilnSettings;
import java.util.List;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructType;

/** {@code system.pause}, {@code system.resume}, and {@code system.cancel} of a job. */
record JobControlProcedure(String name, Action action) implements Procedure {
    static final Parameter<String> JOB_ID = Parameter.text("job_id");

    @FunctionalInterface
    interface Action {
        JobRecord apply(Jobs jobs, String id, String user);
    }

    @Override
    public List<Parameter<?>> parameters() {
        return List.of(JOB_ID);
    }

    @Override
    public StructType output() {
        return StructType.fromDDL("job_id string, state string");
    }

    @Override
    public List<Row> call(SparkSession spark, InternalCatalog catalog, Arguments arguments) {
        JobRecord job = action.apply(
                catalog.warehouse().metastore().jobs(), arguments.required(JOB_ID), KilnSettings.userOf(spark));
        return List.of(RowFactory.create(job.id(), job.state().toString()));
    }
}
