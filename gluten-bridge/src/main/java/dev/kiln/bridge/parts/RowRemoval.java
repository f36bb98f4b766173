package dev.kiln.bridge.parts;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;

import dev.kiln.engine.sql.TableShape;
import dev.kiln.error.ErrorCode;
import dev.kiln.metadata.TableName;
import dev.kiln.table.condition.Condition;
import dev.kiln.table.condition.PartMatcher;
import dev.kiln.table.definition.Compatibility;
import dev.kiln.table.definition.TableColumn;
import dev.kiln.table.definition.TableDefinition;
import dev.kiln.table.log.Part;
import dev.kiln.table.log.Snapshot;
import dev.kiln.table.store.Change;
import dev.kiln.table.store.Transaction;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Rewrites parts without the rows to remove, which frees their room. Rewrites are kept, so working the change out again
 * for a newer snapshot costs only the parts that are new.
 */
public final class RowRemoval implements Removal {
    private final Transaction transaction;
    private final TableDefinition definition;
    private final Condition condition;
    private final PartMatcher matcher;

    /** By part: what is left of it, or nothing if it turned out to have no row to remove. */
    private final Map<String, Optional<List<Part>>> survivors = new HashMap<>();

    private TableShape rewrittenAs;

    public RowRemoval(Transaction transaction, TableDefinition definition, Condition condition) {
        if (!condition.isExact()) {
            throw new IllegalArgumentException("Rows cannot be removed by an inexact condition");
        }
        requireAllowed(transaction.tableName(), definition, condition);
        this.transaction = transaction;
        this.rewrittenAs = definition.shape();
        this.definition = definition;
        this.condition = condition;
        this.matcher = new PartMatcher(definition, condition);
    }

    /** Removing only some versions of a key would bring an older one back. */
    public static void requireAllowed(TableName table, TableDefinition definition, Condition condition) {
        List<TableColumn> key = definition.keys().orderBy();
        if (definition.replacing().isPresent() && !condition.restrictedTo(key).equals(condition)) {
            throw ErrorCode.UNSUPPORTED_OPERATION.error(
                    "Rows of the replacing table " + table + " can be removed only by a condition on its key ("
                            + key.stream().map(TableColumn::name).collect(joining(", "))
                            + "), or an older version would come back. Select the keys first, or insert newer versions that are marked as deleted.");
        }
    }

    @Override
    public boolean mayTouch(Part part) {
        return matcher.mayMatch(part);
    }

    static void requireFits(
            Transaction transaction, TableDefinition definition, Condition condition, Snapshot snapshot) {
        transaction.requireLayout(definition, snapshot);
        List<TableColumn> kept = Compatibility.kept(definition, snapshot.definition());
        if (kept.size() < definition.columns().size()
                && !condition.restrictedTo(kept).equals(condition)) {
            throw transaction.conflict("a column in its condition was dropped meanwhile");
        }
    }

    @Override
    public Change addTo(Change change, Snapshot snapshot) {
        requireFits(transaction, definition, condition, snapshot);
        if (!rewrittenAs.equals(snapshot.definition().shape())) {
            survivors.values().forEach(rest -> rest.ifPresent(transaction::discard));
            survivors.clear();
            rewrittenAs = snapshot.definition().shape();
        }
        Map<PartMatcher.Match, List<Part>> parts = snapshot.parts().stream().collect(groupingBy(matcher::match));
        List<Part> mixed = parts.getOrDefault(PartMatcher.Match.SOME, List.of());
        rewrite(
                mixed.stream()
                        .filter(part -> !survivors.containsKey(part.identity()))
                        .toList(),
                snapshot.definition());
        List<Part> rewritten = new ArrayList<>();
        List<Part> left = new ArrayList<>();
        for (Part part : mixed) {
            requireNonNull(survivors.get(part.identity())).ifPresent(rest -> {
                rewritten.add(part);
                left.addAll(rest);
            });
        }
        return change.removing(parts.getOrDefault(PartMatcher.Match.ALL, List.of()))
                .rewriting(rewritten, left);
    }

    private void rewrite(List<Part> parts, TableDefinition current) {
        List<RewriteParts> tasks = parts.stream()
                .map(part -> new RewriteParts(List.of(part), current.shape(), condition))
                .toList();
        List<Optional<List<Part>>> results = PartJob.run(transaction, current, tasks);
        for (int index = 0; index < parts.size(); index++) {
            survivors.put(parts.get(index).identity(), results.get(index));
        }
    }
}
