package dev.kiln.catalog.routing;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.kiln.metadata.Names;
import dev.kiln.table.condition.Condition;
import dev.kiln.table.definition.TableColumn;
import dev.kiln.table.log.Json;
import dev.kiln.table.log.Snapshot;
import dev.kiln.table.store.Change;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.apache.spark.sql.types.StructField;

/**
 * What a table holds of its source, unchanged. The record names the version that made it and is void once rows have
 * changed after that, so no other kind of write needs to know of it.
 */
public final class SourceCopy {
    private static final String DOMAIN = "kiln.sourceCopy";
    private static final int FORMAT_VERSION = 1;

    private final String fingerprint;
    private final Map<String, SourceColumn> columns;
    private final Coverage coverage;

    private SourceCopy(String fingerprint, Map<String, SourceColumn> columns, Coverage coverage) {
        this.fingerprint = fingerprint;
        this.columns = columns;
        this.coverage = coverage;
    }

    /** Follows a load, on top of {@code base}, of the source's rows that pass a condition into these columns. */
    public static Change afterLoad(
            Change change, Snapshot base, SourceTable source, List<TableColumn> written, Condition loaded) {
        Map<String, SourceColumn> columns = new TreeMap<>();
        written.forEach(
                column -> source.copiedInto(column).ifPresent(found -> columns.put(column.physicalName(), found)));
        Optional<SourceCopy> kept = loaded.equals(Condition.always(true))
                ? Optional.empty()
                : of(base).filter(earlier -> earlier.isOf(source))
                        // Unless its column has the same values as before, the condition removes other rows than it
                        // adds.
                        .filter(earlier -> Coverage.onlyColumnOf(loaded)
                                .filter(name -> columns.containsKey(name)
                                        && columns.get(name).equals(earlier.columns.get(name)))
                                .isPresent());
        // The rows that stay have only the columns that they were loaded with.
        kept.ifPresent(earlier -> columns.entrySet().retainAll(earlier.columns.entrySet()));
        Coverage before = kept.map(SourceCopy::coverage).orElse(Coverage.NOTHING);
        return new SourceCopy(source.fingerprint(), columns, before.afterLoad(loaded)).recordIn(change, base);
    }

    /**
     * Follows an import of the rows that another system loaded. Only the source's name is known, until the next load.
     *
     * @param written the source's columns as it declares them, by the physical names of those that hold them
     */
    public static Change afterImport(
            Change change, Snapshot base, List<String> source, Map<String, StructField> written, Condition loaded) {
        Map<String, SourceColumn> columns = new TreeMap<>();
        written.forEach((name, field) -> columns.put(
                name, new SourceColumn(Names.key(field.name()), field.dataType().json(), "")));
        return new SourceCopy(byName(source), columns, Coverage.NOTHING.afterLoad(loaded)).recordIn(change, base);
    }

    /** Follows the removal from {@code base} of the rows that pass a condition. */
    public static Change afterDrop(Change change, Snapshot base, Condition dropped) {
        return of(base).map(copy -> new SourceCopy(copy.fingerprint, copy.columns, copy.coverage.afterDrop(dropped))
                        .recordIn(change, base))
                .orElse(change);
    }

    /** Follows a change that gives {@code base} the rows of an earlier version. */
    public static Change afterRestore(Change change, Snapshot base, Snapshot earlier) {
        return of(earlier).map(copy -> copy.recordIn(change, base)).orElse(change);
    }

    /** Drops a record that is void, since it may name the values of rows that have gone. */
    public static Change afterPurge(Change change, Snapshot base) {
        return wasRecordedIn(base) && of(base).isEmpty() ? change.withoutState(DOMAIN) : change;
    }

    /** Empty if there is no record, or it is void. */
    static Optional<SourceCopy> of(Snapshot snapshot) {
        return Optional.ofNullable(snapshot.state().get(DOMAIN))
                .map(text -> Json.parseVersioned(text, FORMAT_VERSION, "The record of what was copied from the source"))
                .filter(json ->
                        snapshot.rowsChangedAt() <= json.required("version").asLong())
                .map(SourceCopy::fromJson);
    }

    static boolean wasRecordedIn(Snapshot snapshot) {
        return snapshot.state().containsKey(DOMAIN);
    }

    boolean isOf(SourceTable source) {
        return fingerprint.equals(source.fingerprint()) || fingerprint.equals(byName(source.name()));
    }

    /** By the physical names of the table's columns that hold them. */
    Map<String, SourceColumn> columns() {
        return columns;
    }

    Coverage coverage() {
        return coverage;
    }

    private static String byName(List<String> source) {
        return Json.of(source.stream().map(Names::key).toList()).toString();
    }

    private static SourceCopy fromJson(JsonNode json) {
        Map<String, SourceColumn> columns = new TreeMap<>();
        json.required("columns")
                .fields()
                .forEachRemaining(field -> columns.put(field.getKey(), SourceColumn.fromJson(field.getValue())));
        return new SourceCopy(json.required("source").asText(), columns, Coverage.fromJson(json.required("coverage")));
    }

    private Change recordIn(Change change, Snapshot base) {
        ObjectNode json = Json.versioned(FORMAT_VERSION)
                .put("version", base.version() + 1)
                .put("source", fingerprint);
        ObjectNode byName = json.putObject("columns");
        columns.forEach((name, column) -> byName.set(name, column.toJson()));
        json.set("coverage", coverage.toJson());
        return change.withState(DOMAIN, json.toString());
    }
}
