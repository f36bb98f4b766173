package dev.kiln.server.query;

import dev.kiln.bridge.write.SessionRequest;
import dev.kiln.catalog.InternalCatalog;
import dev.kiln.compat.ScalaInterop;
import dev.kiln.error.ErrorCode;
import dev.kiln.server.access.Caller;
import dev.kiln.server.access.Credential;
import dev.kiln.server.guard.SafeSettings;
import dev.kiln.server.guard.SchemaStatements;
import dev.kiln.server.guard.StatementGuard;
import dev.kiln.server.insert.ValuesInsert;
import dev.kiln.server.sql.Rows;
import dev.kiln.server.workload.Preemption;
import dev.kiln.table.setting.KilnSettings;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.parser.ParseException;
import org.apache.spark.sql.catalyst.plans.logical.LocalRelation;
import org.apache.spark.sql.execution.QueryExecution;
import org.apache.spark.sql.types.StructType;

/** One client's session, with its own current database, settings and temporary views. Its user is looked up for each use. */
public final class UserSession {
    private static final String CLIENT = "sql";

    private final QueryEngine engine;
    private final SparkSession spark;
    private final InternalCatalog catalog;
    private final Credential credential;
    private final ValuesInsert values;
    private Caller caller;

    UserSession(QueryEngine engine, SparkSession spark, String catalog, Credential credential, Caller caller) {
        this.engine = engine;
        this.spark = spark;
        this.catalog = (InternalCatalog)
                spark.withActive(() -> spark.sessionState().catalogManager().catalog(catalog));
        this.credential = credential;
        this.values = new ValuesInsert(spark, this.catalog);
        this.caller = caller;
        change(current -> new SchemaStatements(spark, this.catalog, current).enterHome());
    }

    /** As {@code USE}. The name is a schema's, not SQL. */
    public void use(String schema) {
        change(current -> new SchemaStatements(spark, catalog, current).use(List.of(schema)));
    }

    /** As {@code SET}. */
    public void set(String key, String value) {
        change(current -> new SafeSettings(spark).set(key, value));
    }

    /** Looks at the catalog as far as the user may see it. */
    public <T> T browse(Function<InternalCatalog, T> work) {
        refreshed();
        return spark.withActive(() -> work.apply(catalog));
    }

    /** Throws a {@link Refusal} if the user's password or token no longer holds. */
    public void requireValid() {
        refreshed();
    }

    /** The caller must close the result. {@code timeout} counts from now, and is zero for none. */
    public RunningQuery<TypedRows> submit(String sql, Duration timeout) {
        Caller current = refreshed();
        String namespace = spark.withActive(
                () -> String.join(".", spark.sessionState().catalogManager().currentNamespace()));
        RunningQuery<TypedRows> query = engine.submit(
                new QueryEngine.Submission(
                        spark,
                        current,
                        CLIENT,
                        namespace,
                        sql,
                        engine.limits().time().orElse(Duration.ZERO),
                        Duration.ZERO),
                new QueryEngine.Work<>() {
                    @Override
                    public TypedRows run(RunningQuery<TypedRows> self) throws ParseException {
                        return UserSession.this.run(new StatementGuard(spark, catalog, current).check(sql), self);
                    }

                    @Override
                    public void discard(TypedRows result) {
                        result.close();
                    }
                });
        query.limitTo(
                timeout,
                () -> ErrorCode.TIMED_OUT.error("The query was cancelled after " + timeout.toSeconds()
                        + " seconds, as its client asked. Read less, or give it longer."));
        return query;
    }

    private TypedRows run(StatementGuard.Checked statement, RunningQuery<TypedRows> query) {
        if (!statement.onlyReads()) {
            query.beginWriting();
            Preemption.allow(spark.sparkContext(), false);
        }
        QueryExecution execution = statement.execution();
        if (!statement.onlyReads() && execution.logical() instanceof LocalRelation answer) {
            // The statement, such as a SET before each insert, has been carried out, and planning its answer would cost
            // far more.
            return new TypedRows(answer.schema(), new Rows.Collected(ScalaInterop.list(answer.data())), timeZone());
        }
        if (sharesCommit(execution, query)) {
            return TypedRows.of(new StructType(), List.of());
        }
        return new TypedRows(
                execution.analyzed().schema(),
                Rows.fetchWithin(execution, engine.limits().stored()),
                timeZone());
    }

    /** Writes a small {@code INSERT ... VALUES} with those of other clients, if there is room for it among them. */
    private boolean sharesCommit(QueryExecution execution, RunningQuery<TypedRows> query) {
        SessionRequest request = SessionRequest.ofActiveSession();
        boolean isWritten = values.of(execution, request.id())
                .flatMap(insert -> engine.inserts().write(insert, query::giveUpSlot))
                .isPresent();
        if (isWritten) {
            request.useUp();
        }
        return isWritten;
    }

    private String timeZone() {
        return spark.sessionState().conf().sessionLocalTimeZone();
    }

    private void change(Consumer<Caller> work) {
        Caller current = refreshed();
        spark.withActive(() -> {
            work.accept(current);
            return current;
        });
    }

    /** Temporary views and the current database were checked against the roles that the user had, so they go with a role. */
    private synchronized Caller refreshed() {
        Caller now = credential.caller();
        if (!now.equals(caller)) {
            Caller before = caller;
            caller = now;
            spark.conf()
                    .set(
                            KilnSettings.VISIBLE_PROJECTS.key(),
                            now.visibleProjects().toSetting());
            spark.withActive(() -> {
                String project = catalog.schemas().currentProject();
                boolean hasLostProject = !now.admin()
                        && (before.admin()
                                || !now.grants()
                                        .keySet()
                                        .containsAll(before.grants().keySet()));
                if (hasLostProject || !before.mayRead(project)) {
                    spark.sessionState().catalog().clearTempTables();
                }
                if (!now.mayRead(project)) {
                    new SchemaStatements(spark, catalog, now).enterHome();
                }
                return now;
            });
        }
        return now;
    }
}
