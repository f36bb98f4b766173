package dev.kiln.sources.postgres;

import dev.kiln.error.ErrorCode;
import dev.kiln.error.KilnException;
import dev.kiln.metadata.Names;
import dev.kiln.sources.change.Destination;
import dev.kiln.sources.convert.Typing;
import dev.kiln.sources.jdbc.ColumnForms;
import dev.kiln.sources.jdbc.JdbcScan;
import dev.kiln.sources.jdbc.JdbcTable;
import dev.kiln.sources.jdbc.Session;
import dev.kiln.sources.jdbc.SharedSnapshot;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.commons.lang3.function.FailableFunction;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** A table of PostgreSQL with the forms in which one load takes its columns. It holds no connection. */
public final class MirrorSource {
    private final String source;
    private final PostgresOptions options;
    private final ServerState server;
    private final PublishedTable table;
    private final JdbcTable columns;
    private final ColumnForms forms;
    private final List<String> used;

    /**
     * The end of the log is fixed first, so that the table's description is at least as new as any change before it.
     *
     * @param wasDropped whether the mirror has had a column of a name, so that no load adds one
     */
    public MirrorSource(String source, PostgresOptions options, Typing typing, Predicate<String> wasDropped) {
        if (source.strip().startsWith("(")) {
            throw PublishedTable.refusal(source, "it is a query. Name a table, or use sourceFormat = 'jdbc'");
        }
        this.source = source;
        this.options = options;
        try (Session session = Session.open(options.jdbc().access())) {
            this.server = ServerState.of(session, source);
            session.restart();
            this.table = PublishedTable.describe(session, source);
        } catch (SQLException e) {
            throw Session.failure(source, e);
        }
        this.columns = JdbcTable.open(source, options.jdbc());
        this.forms = ColumnForms.forTable(columns, typing);
        this.used = publishedNames().stream()
                .filter(name -> typing.declared(name).isPresent() || (typing.takes(name) && !wasDropped.test(name)))
                .toList();
        if (!publishedNames()
                .equals(Stream.of(columns.schema().fieldNames())
                        .filter(name -> !table.generated().contains(name))
                        .toList())) {
            throw changedMeanwhile();
        }
        table.generated().stream()
                .filter(name -> typing.declared(name).isPresent())
                .findFirst()
                .ifPresent(name -> {
                    throw PublishedTable.refusal(
                            source,
                            "its column " + name + " is generated, and replication does not send such columns."
                                    + " Leave it out of the table, and compute it in a view");
                });
    }

    /** The columns that identify its rows. Refuses a table that has none. */
    public List<String> key() {
        return table.key();
    }

    /** Its rows as they are when they are read. */
    public Dataset<Row> rows(SparkSession spark, boolean quarantines) {
        return rows(spark, Optional.empty(), quarantines);
    }

    Dataset<Row> rows(SparkSession spark, Optional<SharedSnapshot> snapshot, boolean quarantines) {
        JdbcScan scan = new JdbcScan(columns, forms, Optional.empty(), used::contains, quarantines);
        return scan.chosen(scan.rows(spark, snapshot)).drop(table.generated().toArray(String[]::new));
    }

    /** Refuses a mirror whose key is not one of the source's. */
    TupleLayout layoutFor(Destination mirror) {
        List<String> key =
                mirror.key().stream().map(column -> nameOf(column.name())).toList();
        mirror.definition().columns().forEach(column -> nameOf(column.name()));
        table.requireKey(key);
        return new TupleLayout(
                (int) table.oid(),
                table.published().stream()
                        .map(column -> new TupleLayout.Column(column.name(), (int) column.type()))
                        .toList(),
                used,
                key);
    }

    Provenance provenanceOf(Destination mirror, String publication) {
        return Provenance.of(server.identity(), table, publication, used, mirror.definition());
    }

    void requireUnaltered(Session session) throws SQLException {
        if (!PublishedTable.describe(session, source).equals(table)) {
            throw changedMeanwhile();
        }
    }

    <T> T inSession(FailableFunction<Session, T, SQLException> work) {
        return Session.with(options.jdbc().access(), source, work);
    }

    Subscription subscriptionOf(Destination mirror) {
        return new Subscription(source, options, mirror.tableId());
    }

    Lsn end() {
        return server.flushed();
    }

    PublishedTable table() {
        return table;
    }

    JdbcTable columns() {
        return columns;
    }

    ColumnForms forms() {
        return forms;
    }

    private List<String> publishedNames() {
        return table.published().stream().map(PublishedTable.Attribute::name).toList();
    }

    private String nameOf(String column) {
        List<String> found = publishedNames().stream()
                .filter(name -> Names.key(name).equals(Names.key(column)))
                .toList();
        if (found.size() != 1) {
            throw ErrorCode.SOURCE_SCHEMA_MISMATCH.error(
                    found.isEmpty()
                            ? "The source has no column " + column
                                    + ". Follow a change of its name with ALTER TABLE ..."
                                    + " RENAME COLUMN, or discard the table's values with DROP COLUMN."
                            : "The source has " + found.size() + " columns named " + column
                                    + ", and names match ignoring case. Rename all but one.");
        }
        return found.get(0);
    }

    private KilnException changedMeanwhile() {
        return ErrorCode.SOURCE_BUSY.error("The source " + source
                + " was altered or truncated as the load began. Nothing was loaded. Load again.");
    }
}
