package dev.kiln.bridge.change;

import static java.util.stream.Collectors.joining;

import dev.kiln.bridge.parts.Removal;
import dev.kiln.bridge.write.SessionRequest;
import dev.kiln.bridge.write.WrittenRows;
import dev.kiln.table.condition.Condition;
import dev.kiln.table.condition.Predicates;
import dev.kiln.table.log.Snapshot;
import dev.kiln.table.store.Change;
import dev.kiln.table.store.PinnedTable;
import dev.kiln.table.store.Transaction;
import dev.kiln.table.store.Writes;
import java.util.Arrays;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.sql.connector.expressions.filter.Predicate;
import org.apache.spark.sql.connector.write.RowLevelOperation;
import org.jspecify.annotations.Nullable;

/** Deletes by a condition that the log and the engine can judge, so that whole parts go without being read. */
public final class ExactDelete {
    private final PinnedTable table;
    private final Intent intent;
    private final Removal removal;
    private @Nullable Worked worked;

    private record Worked(ReadSet readSet, Change change) {
        boolean fits(Snapshot newest) {
            return readSet.table()
                            .definition()
                            .shape()
                            .equals(newest.definition().shape())
                    && readSet.brokenAt(newest, change.removed()).isEmpty();
        }
    }

    private ExactDelete(Transaction transaction, PinnedTable table, Condition condition, Intent intent) {
        this.table = table;
        this.intent = intent;
        this.removal = Removal.masking(transaction, table.definition(), condition);
    }

    /** For Spark's own plan. */
    public static void run(PinnedTable table, Predicate... predicates) {
        String where = Arrays.stream(predicates).map(Predicate::describe).collect(joining(" AND "));
        Intent intent = new Intent(RowLevelOperation.Command.DELETE, Map.of("where", where), "");
        try {
            run(table, new Predicates(table.definition()).allOf(predicates), intent, SessionRequest.ofActiveSession());
        } finally {
            RunningChange.current().ifPresent(RunningChange::unpin);
        }
    }

    /** If another write gets in its way, it catches up on the parts that are new. */
    public static void run(PinnedTable table, Condition condition, Intent intent, SessionRequest request) {
        Writes.run(table.begin(intent.command().name()), transaction -> {
            transaction.announceRewrite();
            ExactDelete delete = new ExactDelete(transaction, table, condition, intent);
            request.commit(
                    transaction,
                    WrittenRows.NONE,
                    intent.fingerprint(),
                    newest -> Optional.of(delete.changeAt(newest))
                            .filter(change ->
                                    request.isSet() || !change.removed().isEmpty()));
        });
    }

    private Change changeAt(Snapshot newest) {
        if (worked == null || !worked.fits(newest)) {
            worked = new Worked(
                    new ReadSet(table.at(newest), removal::mayTouch), removal.addTo(intent.blankChange(), newest));
        }
        return worked.change();
    }
}
