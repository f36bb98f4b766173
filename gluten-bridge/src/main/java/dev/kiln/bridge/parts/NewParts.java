package dev.kiln.bridge.parts;

import dev.kiln.engine.sql.TableShape;
import dev.kiln.table.definition.Compatibility;
import dev.kiln.table.definition.TableDefinition;
import dev.kiln.table.log.LogMetadata;
import dev.kiln.table.log.Part;
import dev.kiln.table.log.Snapshot;
import dev.kiln.table.store.Change;
import dev.kiln.table.store.Transaction;
import java.util.List;
import java.util.Objects;

/**
 * A write's parts on their way into a commit. All parts of a table have the same columns encoded, but which those are
 * may have been chosen anew, by this write or by one that committed first.
 */
public final class NewParts {
    private final Transaction transaction;
    private final InlineMerges merges;
    private TableDefinition writtenAs;
    private List<Part> parts;

    public NewParts(Transaction transaction, TableDefinition writtenAs, List<Part> parts) {
        this.transaction = transaction;
        this.merges = new InlineMerges(transaction);
        this.writtenAs = writtenAs;
        this.parts = parts;
    }

    /** Less strict than {@link Transaction#requireLayout}: finished parts also fit wider types and other fields. */
    public static void requireFit(Transaction transaction, TableDefinition writtenAs, TableDefinition current) {
        if (!Compatibility.acceptsParts(current, writtenAs)) {
            throw transaction.conflict("its columns or layout changed meanwhile");
        }
    }

    /**
     * Adds the parts to a change that has everything else in it. If no other row stays, the table takes their encoding;
     * otherwise they are rewritten in the table's. With a unique key, the rows that lose are masked.
     * Small parts of earlier writes may be merged along.
     */
    public Change addTo(Change change, Snapshot snapshot) {
        Change added = addAlone(change, snapshot);
        TableDefinition current = Objects.requireNonNullElse(added.metadata(), snapshot.metadata())
                .definition();
        return merges.addTo(
                UniqueRows.of(transaction, current)
                        .map(unique -> unique.superseding(parts, added, snapshot))
                        .orElse(added),
                snapshot);
    }

    private Change addAlone(Change change, Snapshot snapshot) {
        LogMetadata metadata = Objects.requireNonNullElse(change.metadata(), snapshot.metadata());
        TableDefinition current = metadata.definition();
        requireFit(transaction, writtenAs, current);
        if (parts.isEmpty() || Compatibility.encodeAlike(current, writtenAs)) {
            return change.adding(parts);
        }
        boolean chosenByWrites = current.keys().lowCardinality().isEmpty()
                && writtenAs.keys().lowCardinality().isEmpty();
        if (chosenByWrites && change.rowsRemoved() == snapshot.rows()) {
            TableDefinition encoded =
                    current.withAutoLowCardinality(Compatibility.counterparts(writtenAs.autoLowCardinality(), current));
            return change.adding(parts).withMetadata(metadata.withDefinition(encoded, metadata.createdAt()));
        }
        rewriteAs(current);
        return change.adding(parts);
    }

    private void rewriteAs(TableDefinition definition) {
        TableShape stored = definition.shape().withTypesOf(writtenAs.shape());
        List<RewriteParts> tasks = parts.stream()
                .map(part -> new RewriteParts(List.of(part), stored, null))
                .toList();
        List<Part> rewritten = PartJob.runAll(transaction, definition, tasks);
        transaction.discard(parts);
        parts = rewritten;
        writtenAs = definition;
    }
}
