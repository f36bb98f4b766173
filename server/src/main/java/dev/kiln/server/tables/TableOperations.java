package dev.kiln.server.tables;

import static java.util.Objects.requireNonNull;

import dev.kiln.error.ErrorCode;
import dev.kiln.loader.queue.JobQueue;
import dev.kiln.metadata.TableName;
import dev.kiln.metadata.job.JobKind;
import dev.kiln.server.access.Caller;
import dev.kiln.server.session.Backend;
import dev.kiln.sources.SourceSchema;
import dev.kiln.sources.SourceSpec;
import dev.kiln.table.definition.Replacing;
import dev.kiln.table.definition.TableColumn;
import dev.kiln.table.definition.TableDefinition;
import dev.kiln.table.definition.TableProperty;
import dev.kiln.table.store.PinnedTable;
import dev.kiln.table.store.Truncation;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.NoSuchNamespaceException;
import org.apache.spark.sql.catalyst.analysis.NoSuchTableException;
import org.apache.spark.sql.catalyst.analysis.TableAlreadyExistsException;
import org.apache.spark.sql.connector.catalog.TableChange;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** Changes tables through the catalog, as SQL does. The caller's role in the table's project has been checked. */
public final class TableOperations {
    public record Removal(long version, long rowsRemoved) {}

    private final Backend backend;
    private final SparkSession spark;
    private final Sources sources;
    private final Caller caller;

    /** The session is the request's own. */
    public TableOperations(Backend backend, SparkSession spark, Caller caller) {
        this.backend = backend;
        this.spark = spark;
        this.caller = caller;
        this.sources = new Sources(backend, spark, caller);
    }

    /** Creates the database too, if it is missing and the table's definition is sound. Loads nothing. */
    public void create(NewTable table) throws NoSuchNamespaceException {
        TableName name = table.name();
        name.requireCreatable();
        new Projects(backend).require(name.project());
        requireMayPlace(caller, Map.of(), table.properties());
        Map<String, String> given = withSourceAdmitted(name, table.properties());
        SourceSpec source = SourceSpec.in(given)
                .orElseThrow(() -> ErrorCode.INVALID_SOURCE.error(
                        "Cannot create " + name + ": it has no source to take its columns from. Name one."));
        SourceSchema found = sources.schemaOf(source);
        Map<String, String> properties = found.addedTo(given);
        StructType columns = Replacing.requiringKey(found.columns(), properties);
        TableDefinition.of(name, columns, table.transforms(), properties);
        caller.requireMayCreate(name.namespace(), backend.metastore().namespaces());
        backend.metastore().namespaces().createIfMissing(name.namespace());
        try {
            backend.catalog().createTable(backend.target(name).identifier(), columns, table.transforms(), properties);
        } catch (TableAlreadyExistsException e) {
            throw ErrorCode.TABLE_ALREADY_EXISTS.error(
                    "The table " + name + " already exists. Choose another name.", e);
        }
    }

    /**
     * One commit. A change to any property of the source needs the right to name the source that results.
     *
     * @param properties an empty value removes its property
     * @param columnComments by column name
     */
    public void alter(TableName name, Map<String, Optional<String>> properties, Map<String, String> columnComments) {
        TableDefinition definition = backend.pin(name).definition();
        Map<String, String> before = definition.properties();
        Map<String, String> asked = new TreeMap<>(before);
        properties.forEach((key, value) -> asked.compute(key, (same, old) -> value.orElse(null)));
        Map<String, String> after = sourceIn(asked).equals(sourceIn(before)) && !Sources.showsMore(before, asked)
                ? asked
                : withSourceAdmitted(name, asked);
        requireMayPlace(caller, before, after);
        List<TableChange> changes = new ArrayList<>();
        before.keySet().stream()
                .filter(key -> !after.containsKey(key))
                .forEach(key -> changes.add(TableChange.removeProperty(key)));
        after.forEach((key, value) -> {
            if (!value.equals(before.get(key))) {
                changes.add(TableChange.setProperty(key, value));
            }
        });
        columnComments.forEach((column, comment) -> changes.add(TableChange.updateColumnComment(
                new String[] {
                    definition.findColumn(column).map(TableColumn::name).orElse(column)
                },
                comment)));
        try {
            backend.catalog().alterTable(backend.target(name).identifier(), changes.toArray(TableChange[]::new));
        } catch (NoSuchTableException e) {
            throw Backend.missing(name);
        }
    }

    public Removal truncate(TableName name) {
        PinnedTable table = backend.pin(name);
        table.requireWritable();
        Truncation done = Truncation.commit(table);
        return new Removal(done.version(), done.rowsRemoved());
    }

    /** Values of the first partition field. If the table lacks any of them, nothing is dropped. */
    public Removal dropPartitions(TableName name, List<@Nullable String> values) {
        Map<String, @Nullable Object> result = new JobQueue(spark, backend.catalog())
                .run(new JobQueue.Order(
                        JobKind.DROP_PARTITIONS, name, Map.of("partitions", values), caller.name(), Map.of()))
                .get(0);
        return new Removal(
                (Long) requireNonNull(result.get("version")), (Long) requireNonNull(result.get("rows_removed")));
    }

    /** Drops a table or a view, unless a view reads it. */
    public void drop(TableName name) {
        if (!backend.catalog().dropTable(backend.target(name).identifier())) {
            throw Backend.missing(name);
        }
    }

    /** A cold location may be anywhere that the server can write, so only a global admin names one. */
    public static void requireMayPlace(Caller caller, Map<String, String> before, Map<String, String> after) {
        if (!TableProperty.COLD_LOCATION.in(after).equals(TableProperty.COLD_LOCATION.in(before))) {
            caller.requireAdmin("set or remove the property " + TableProperty.COLD_LOCATION);
        }
    }

    private Map<String, String> withSourceAdmitted(TableName name, Map<String, String> properties) {
        Map<String, String> admitted = new TreeMap<>(properties);
        SourceSpec.in(properties).map(sources::admit).ifPresent(source -> {
            if (sources.internalTableOf(source).equals(Optional.of(name))) {
                throw ErrorCode.INVALID_SOURCE.error(
                        "The table " + name + " cannot be its own source. Name another table.");
            }
            admitted.put(TableProperty.SOURCE.key(), source.location());
            source.query().ifPresent(query -> admitted.put(TableProperty.SOURCE_QUERY.key(), query));
        });
        return admitted;
    }

    /** Every property of the source starts with its name. */
    private static Map<String, String> sourceIn(Map<String, String> properties) {
        Map<String, String> source = new TreeMap<>(properties);
        source.keySet().removeIf(key -> !key.startsWith(TableProperty.SOURCE.key()));
        return source;
    }
}
