package dev.kiln.server.serve;

import dev.kiln.compat.Frames;
import dev.kiln.error.KilnException;
import dev.kiln.loader.queue.Daemon;
import dev.kiln.server.access.Authenticator;
import dev.kiln.server.access.Passwords;
import dev.kiln.server.api.Api;
import dev.kiln.server.api.Metrics;
import dev.kiln.server.http.Dispatcher;
import dev.kiln.server.http.HttpServer;
import dev.kiln.server.http.Listening;
import dev.kiln.server.http.Route;
import dev.kiln.server.http.Routes;
import dev.kiln.server.kylin.KylinApi;
import dev.kiln.server.query.QueryEngine;
import dev.kiln.server.query.QueryLimits;
import dev.kiln.server.session.Backend;
import dev.kiln.server.session.SchedulerPools;
import dev.kiln.server.thrift.SqlEndpoint;
import dev.kiln.server.workload.WorkloadClass;
import java.net.URI;
import java.time.Clock;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.SparkSession;

/** The REST API and the web UI on one port, and perhaps the SQL endpoint on another. It listens from when it is made until it is closed. */
public final class KilnServer implements AutoCloseable {
    private final Backend backend;
    private final List<Routes> groups;
    private final QueryEngine queries;
    private final HttpServer http;
    private final Optional<SqlEndpoint> endpoint;

    /** A login as an unknown user takes as long as it does to check a hash from these passwords. */
    public KilnServer(Backend backend, Listening listening, Passwords passwords) {
        this.backend = backend;
        Metrics metrics = new Metrics(backend);
        Authenticator authenticator = new Authenticator(backend.metastore(), passwords, Clock.systemUTC());
        queries = new QueryEngine(backend, QueryLimits.of(backend.spark()));
        groups = List.of(Api.routes(backend, metrics, queries), KylinApi.routes(backend));
        http = new HttpServer(listening, new Dispatcher(backend, authenticator, listening, metrics), groups);
        try {
            endpoint = listening.sqlPort().isPresent()
                    ? Optional.of(new SqlEndpoint(listening, authenticator, queries))
                    : Optional.empty();
        } catch (KilnException e) {
            http.close();
            throw e;
        }
    }

    /** Such as {@code http://127.0.0.1:7070}. */
    public URI url() {
        return http.url();
    }

    /** Such as {@code jdbc:hive2://127.0.0.1:10000/}, if there is a SQL endpoint. */
    public Optional<String> jdbcUrl() {
        return endpoint.map(SqlEndpoint::jdbcUrl);
    }

    public List<Route> routes() {
        return groups.stream().flatMap(group -> group.all().stream()).toList();
    }

    /** Runs queued and scheduled jobs within the share of their class, until the caller closes the result. */
    public Daemon startJobs() {
        WorkloadClass jobs = queries.workloads().named(WorkloadClass.JOBS);
        SchedulerPools.define(backend.spark().sparkContext(), Daemon.POOL, jobs.cores());
        SparkSession session = Frames.copyOf(backend.spark());
        jobs.allowanceOf("").applyTo(session);
        return Daemon.start(session, backend.catalog());
    }

    @Override
    public void close() {
        endpoint.ifPresent(SqlEndpoint::close);
        queries.close();
        http.close();
    }
}
