package dev.kiln.catalog;

import dev.kiln.metadata.job.JobFilter;
import dev.kiln.metadata.store.Jobs;
import dev.kiln.table.log.Json;
import dev.kiln.table.store.Warehouse;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.types.StructType;

/** {@code system.jobs}: the jobs of all processes, newest first. */
final class JobsTable implements SystemTable {
    private static final StructType SCHEMA = StructType.fromDDL(
            "job_id string, table string, kind string, state string, started_at timestamp, heartbeat_at timestamp, progress double, error string,"
                    + " step string, attempt int, submitter string, created_at timestamp, ended_at timestamp, parent_id string, arguments string, result string");

    @Override
    public String name() {
        return "jobs";
    }

    @Override
    public StructType schema() {
        return SCHEMA;
    }

    @Override
    public Stream<Row> rows(Request request) {
        Warehouse warehouse = request.warehouse();
        Jobs jobs = warehouse.metastore().jobs();
        return jobs.list(JobFilter.ALL).stream()
                .map(job -> RowFactory.create(
                        job.id(),
                        Objects.toString(job.spec().table(), null),
                        job.spec().kind().toString(),
                        jobs.isSilent(job) ? "dead" : job.state().toString(),
                        job.startedAt(),
                        job.heartbeatAt(),
                        job.progress(),
                        job.error(),
                        job.steps().isEmpty()
                                ? null
                                : job.steps().get(job.steps().size() - 1).name(),
                        job.attempt(),
                        job.spec().submitter(),
                        job.createdAt(),
                        job.endedAt(),
                        job.parentId(),
                        Json.of(job.spec().request().arguments()).toString(),
                        Json.of(job.result()).toString()));
    }
}
