package dev.kiln.metadata.store;

import dev.kiln.error.KilnException;
import java.nio.file.Path;
import java.time.Clock;
import java.time.InstantSource;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.slf4j.LoggerFactory;

/** Kiln's shared state: names, table heads, claims, writers and jobs. Safe for many threads and many processes. */
public final class Metastore implements AutoCloseable {
    private final Database database;
    private final MetastoreClock clock;
    private final String id;
    private final Binding binding;
    private final NameRevisions names;
    private final Recoveries recoveries;
    private final Namespaces namespaces;
    private final Tables tables;
    private final Commits commits;
    private final Writers writers;
    private final Dependencies dependencies;
    private final VacuumHorizons horizons;
    private final Shadows shadows;
    private final Jobs jobs;
    private final Schedules schedules;
    private final Servers servers;
    private final Users users;
    private final ApiTokens tokens;
    private final PlainViews plainViews;
    private final Queries queries;

    private Metastore(Database database, MetastoreClock clock) {
        this.database = database;
        this.clock = clock;
        this.id = database.read(sql -> sql.find("SELECT id FROM kiln_metastore", row -> row.getString(1))
                .orElseThrow());
        this.binding = new Binding(database);
        this.names = new NameRevisions(database);
        this.recoveries = new Recoveries(names, clock);
        // The time of a drop starts a retention, which a slow clock must not shorten.
        InstantSource latest = clock::latest;
        this.namespaces = new Namespaces(database, names, latest.withZone(clock.getZone()));
        this.tables = new Tables(database, names, latest.withZone(clock.getZone()));
        this.commits = new Commits(database, names, clock);
        this.writers = new Writers(database, clock);
        this.dependencies = new Dependencies(database, clock);
        this.horizons = new VacuumHorizons(database, clock);
        this.shadows = new Shadows(database, clock);
        this.jobs = new Jobs(database, clock);
        this.schedules = new Schedules(database, clock);
        this.servers = new Servers(database, clock);
        this.users = new Users(database);
        this.tokens = new ApiTokens(database, clock);
        this.plainViews = new PlainViews(database, names);
        this.queries = new Queries(database, clock);
    }

    /** Opens a metastore, creating or migrating its schema as needed. A SQLite file's directory must exist. */
    public static Metastore open(String jdbcUrl, Map<String, String> connectionProperties) {
        Database database = Database.open(jdbcUrl, connectionProperties);
        return open(database, database.clock());
    }

    /** Opens a metastore that takes this clock on trust. */
    public static Metastore open(String jdbcUrl, Map<String, String> connectionProperties, Clock clock) {
        return open(Database.open(jdbcUrl, connectionProperties), new MetastoreClock(clock));
    }

    private static Metastore open(Database database, MetastoreClock clock) {
        try {
            return new Metastore(database, clock);
        } catch (RuntimeException e) {
            database.close();
            throw e;
        }
    }

    /** A UUID that this metastore keeps for life. */
    public String id() {
        return id;
    }

    public MetastoreClock clock() {
        return clock;
    }

    /** The file of the SQLite metastore at this URL, or nothing for a server's. */
    public static Optional<Path> fileOf(String jdbcUrl) {
        return Dialect.of(jdbcUrl) instanceof SqliteDialect sqlite ? Optional.of(sqlite.path()) : Optional.empty();
    }

    public Binding binding() {
        return binding;
    }

    public NameRevisions names() {
        return names;
    }

    public Recoveries recoveries() {
        return recoveries;
    }

    public Namespaces namespaces() {
        return namespaces;
    }

    public Tables tables() {
        return tables;
    }

    public Commits commits() {
        return commits;
    }

    public Dependencies dependencies() {
        return dependencies;
    }

    public Writers writers() {
        return writers;
    }

    public Shadows shadows() {
        return shadows;
    }

    public VacuumHorizons horizons() {
        return horizons;
    }

    public Jobs jobs() {
        return jobs;
    }

    public Schedules schedules() {
        return schedules;
    }

    public Servers servers() {
        return servers;
    }

    public Users users() {
        return users;
    }

    public ApiTokens tokens() {
        return tokens;
    }

    public PlainViews plainViews() {
        return plainViews;
    }

    public Queries queries() {
        return queries;
    }

    /** Makes a SQLite file whole without its write-ahead log, as closing would, unless another process is busy with it. */
    public void flush() {
        try {
            database.flush();
        } catch (KilnException e) {
            LoggerFactory.getLogger(Metastore.class).debug("The metastore was not flushed", e);
        }
    }

    /** Forgets the jobs of these tables that have ended, and then leaves nothing of any deleted record in the database's tables. */
    public void erase(Collection<String> tableIds) {
        database.change(sql -> {
            for (String tableId : tableIds) {
                JobTransitions.forgetEnded(sql, tableId);
            }
        });
        database.compact(List.of(
                "kiln_tables",
                "kiln_claims",
                "kiln_view_failures",
                "kiln_shadow_log",
                "kiln_jobs",
                "kiln_job_log",
                "kiln_queries"));
    }

    Database database() {
        return database;
    }

    /** Also closes the writers that were registered here and are still open. */
    @Override
    public void close() {
        jobs.close();
        writers.close();
        database.close();
    }
}
