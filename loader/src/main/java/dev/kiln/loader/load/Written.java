package dev.kiln.loader.load;

import dev.kiln.bridge.parts.UniqueRows;
import dev.kiln.catalog.routing.SourceCopy;
import dev.kiln.sources.SourceRows;
import dev.kiln.sources.spelling.SourceForm;
import dev.kiln.table.definition.Alteration;
import dev.kiln.table.definition.InferredColumns;
import dev.kiln.table.definition.TableColumn;
import dev.kiln.table.definition.TableDefinition;
import dev.kiln.table.definition.TableProperty;
import dev.kiln.table.journal.Reject;
import dev.kiln.table.journal.Rejects;
import dev.kiln.table.log.LogMetadata;
import dev.kiln.table.log.Part;
import dev.kiln.table.log.Snapshot;
import dev.kiln.table.store.Change;
import dev.kiln.table.store.Transaction;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.spark.sql.connector.catalog.TableChange;

/** A load's parts and rejects, which no commit has yet. {@code definition} has the columns that the load itself adds. */
record Written(Intake intake, TableDefinition definition, List<Part> parts, List<Reject> rejects) {
    PositionChange position() {
        return intake.position();
    }

    private List<TableColumn> gained() {
        List<TableColumn> columns = definition.columns();
        return columns.subList(intake.plan().definition().columns().size(), columns.size());
    }

    /** Adds to a change the removal of the keys that the source has deleted. */
    Change withDeletes(Change change, Snapshot newest, Transaction transaction) {
        return intake.deletes()
                .keys()
                .flatMap(keys -> UniqueRows.of(transaction, newest.definition())
                        .map(unique -> unique.deleting(keys, change, newest)))
                .orElse(change);
    }

    /** Adds to a change what the load alters in the table, to which another load may have added columns meanwhile. */
    Change withDefinition(Change change, Snapshot newest, Transaction transaction) {
        LogMetadata metadata = newest.metadata();
        TableDefinition widened = gained().isEmpty()
                ? metadata.definition()
                : Alteration.withColumns(metadata.definition(), gained())
                        .orElseThrow(() -> transaction.conflict(
                                "the name of a column that it adds was put to another use meanwhile"));
        TableDefinition altered = withLearnt(widened, transaction);
        return altered.equals(metadata.definition())
                ? change
                : change.withMetadata(metadata.withDefinition(altered, metadata.createdAt()));
    }

    /** Records the form that the files have settled, and which of the gained columns have inferred types. */
    TableDefinition withLearnt(TableDefinition table, Transaction transaction) {
        if (intake.rows().isEmpty()) {
            return table;
        }
        SourceRows rows = intake.rows().get();
        Map<String, String> properties = new TreeMap<>(table.properties());
        definition
                .property(TableProperty.INFERRED_COLUMNS)
                .ifPresent(names -> properties.putIfAbsent(TableProperty.INFERRED_COLUMNS.key(), names));
        properties.putAll(InferredColumns.adding(
                properties,
                rows.inferredAmong(gained().stream().map(TableColumn::name).toList())));
        SourceForm started = intake.plan().source().form();
        if (intake.plan().source().isText()) {
            SourceForm current = SourceForm.in(properties);
            if (!current.equals(started) && !current.equals(rows.form())) {
                throw transaction.conflict("the form of its files was settled otherwise meanwhile");
            }
            properties.keySet().removeAll(current.toProperties().keySet());
            properties.putAll(rows.form().toProperties());
        }
        List<TableChange> changes = Stream.concat(
                        table.properties().keySet().stream()
                                .filter(key -> !properties.containsKey(key))
                                .map(TableChange::removeProperty),
                        properties.entrySet().stream()
                                .filter(entry -> !entry.getValue()
                                        .equals(table.properties().get(entry.getKey())))
                                .map(entry -> TableChange.setProperty(entry.getKey(), entry.getValue())))
                .toList();
        return changes.isEmpty() ? table : Alteration.apply(transaction.tableName(), table, changes, true);
    }

    /** Adds to a change of rows all the state that must agree with them. */
    Change withState(Change rows, Snapshot base, Transaction transaction) {
        LoadPlan plan = intake.plan();
        Change copied = intake.rows()
                .filter(source -> !plan.appends())
                .flatMap(SourceRows::table)
                .map(table -> SourceCopy.afterLoad(
                        rows, base, table, definition.columns(), plan.region().condition()))
                .orElse(rows);
        Change change = Rejects.recordIn(position().recordIn(copied, base, transaction), rejects, base, transaction);
        return plan.withState(
                change, intake.rows().map(SourceRows::namesRead).orElse(List.of()), rejects.size(), base, transaction);
    }
}
