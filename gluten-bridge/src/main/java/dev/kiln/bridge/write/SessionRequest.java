package dev.kiln.bridge.write;

import dev.kiln.table.definition.TableDefinition;
import dev.kiln.table.journal.Receipts;
import dev.kiln.table.log.LogMetadata;
import dev.kiln.table.log.Snapshot;
import dev.kiln.table.setting.KilnSettings;
import dev.kiln.table.store.Change;
import dev.kiln.table.store.PinnedTable;
import dev.kiln.table.store.Request;
import dev.kiln.table.store.Transaction;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Function;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.internal.SQLConf;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The request id that a session has set for its next write, if any. It is used up by a write that succeeds. */
public final class SessionRequest {
    private static final Logger LOG = LoggerFactory.getLogger(SessionRequest.class);

    private final SQLConf session;
    private final String id;

    private SessionRequest(SQLConf session) {
        this.session = session;
        this.id = KilnSettings.REQUEST_ID.givenIn(session).orElse("");
    }

    public static SessionRequest ofActiveSession() {
        return new SessionRequest(SparkSession.active().sessionState().conf());
    }

    public static SessionRequest none() {
        return new SessionRequest(new SQLConf());
    }

    public Optional<String> id() {
        return Optional.of(id).filter(text -> isSet());
    }

    public void useUp() {
        session.unsetConf(KilnSettings.REQUEST_ID.key());
    }

    public boolean isSet() {
        return !id.isEmpty();
    }

    /** Commits the planned change, unless a write of the same rows with this id already has. */
    public void commit(
            Transaction transaction, WrittenRows rows, String kind, Function<Snapshot, Optional<Change>> plan) {
        if (!isSet()) {
            transaction.commit(plan);
            return;
        }
        Request request = request(rows, kind);
        transaction.commit(
                newest -> wasWritten(request, new PinnedTable(transaction.tableName(), transaction.table(), newest))
                        ? Optional.empty()
                        : plan.apply(newest).map(change -> request.recordIn(change, newest, transaction)));
        useUp();
    }

    /** Whether {@link #commit} would do nothing for this kind and no rows. If so, the id is used up. */
    public boolean skipsRepeat(String kind, PinnedTable table) {
        boolean repeat = isSet() && wasWritten(request(WrittenRows.NONE, kind), table);
        if (repeat) {
            useUp();
        }
        return repeat;
    }

    /** Creates the table with this request in its first version. */
    public void create(
            Transaction transaction, WrittenRows rows, String kind, TableDefinition definition, Change change) {
        Snapshot none =
                Snapshot.beforeCreation(LogMetadata.of(transaction.table().id(), definition, 0));
        transaction.create(definition, isSet() ? request(rows, kind).recordIn(change, none, transaction) : change);
        useUp();
    }

    static Request request(String id, String kind, long rows, long checksum) {
        return new Request(id, kind + " " + rows + " " + checksum);
    }

    private boolean wasWritten(Request request, PinnedTable table) {
        OptionalLong first = new Receipts(table).versionOf(request);
        first.ifPresent(version -> LOG.warn(
                "Request '{}' was already written to {} as version {}, so nothing was written now.",
                id,
                table.name(),
                version));
        return first.isPresent();
    }

    private Request request(WrittenRows rows, String kind) {
        return request(id, kind, rows.given(), rows.checksum());
    }
}
