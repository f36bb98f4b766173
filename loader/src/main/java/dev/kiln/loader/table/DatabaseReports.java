package dev.kiln.loader.table;

import dev.kiln.bridge.ClickHouseTableV2;
import dev.kiln.catalog.InternalCatalog;
import dev.kiln.catalog.Listing;
import dev.kiln.catalog.Schemas;
import dev.kiln.compat.ScalaInterop;
import dev.kiln.metadata.Namespace;
import dev.kiln.table.definition.TableProperty;
import dev.kiln.table.log.Part;
import dev.kiln.table.log.Snapshot;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.NoSuchNamespaceException;
import org.apache.spark.sql.connector.catalog.Table;

/**
 * The statements that list one database, with Spark's own rows.
 *
 * @param label its name in those rows. dbt needs it to be the one that it asked for
 */
public record DatabaseReports(InternalCatalog catalog, Namespace database, String label) {
    /** Takes up to two parts. */
    public static DatabaseReports of(InternalCatalog catalog, List<String> name) {
        Schemas schemas = catalog.schemas();
        Namespace database = schemas.database(name);
        return new DatabaseReports(
                catalog, database, name.isEmpty() ? schemas.nameOf(database) : String.join(".", name));
    }

    public List<Row> tables(SparkSession spark, String pattern) {
        return withTemporaryViews(spark, pattern, matching(pattern));
    }

    public List<Row> views(SparkSession spark, String pattern) {
        return withTemporaryViews(spark, pattern, matching(pattern).filter(entry -> entry.kind() == Listing.Kind.VIEW));
    }

    public List<Row> tablesInDetail(String pattern) {
        return matching(pattern)
                .map(entry -> RowFactory.create(label, entry.name().table(), false, information(entry)))
                .toList();
    }

    /** See {@link TableReports#analyze}. */
    public List<Row> analyze() {
        requireExisting();
        return List.of();
    }

    private List<Row> withTemporaryViews(SparkSession spark, String pattern, Stream<Listing.Entry> entries) {
        return Stream.concat(
                        entries.map(
                                entry -> RowFactory.create(label, entry.name().table(), false)),
                        ScalaInterop.list(spark.sessionState().catalog().listLocalTempViews(pattern)).stream()
                                .map(view -> RowFactory.create("", view.table(), true)))
                .toList();
    }

    private Stream<Listing.Entry> matching(String pattern) {
        requireExisting();
        return new Listing(catalog.warehouse())
                .in(database).stream()
                        .filter(entry -> Listing.matches(entry.name().table(), pattern));
    }

    private void requireExisting() {
        if (!catalog.schemas().exists(database)) {
            ExceptionUtils.<Boolean>rethrow(new NoSuchNamespaceException(new String[] {label}));
        }
    }

    /** dbt looks for the type and the provider anywhere in the text, so it has nothing that a user may word freely but names. */
    @SuppressWarnings("deprecation")
    private String information(Listing.Entry entry) {
        Map<String, String> facts = new LinkedHashMap<>();
        facts.put("Catalog", catalog.name());
        facts.put("Database", label);
        facts.put("Table", entry.name().table());
        TableProperty.OWNER.in(entry.properties()).ifPresent(owner -> facts.put("Owner", owner));
        facts.put(
                "Type",
                entry.kind() == Listing.Kind.TABLE ? "MANAGED" : entry.kind().name());
        Optional<Table> table = entry.table().get();
        if (table.orElse(null) instanceof ClickHouseTableV2 stored) {
            Snapshot snapshot = stored.pinned().snapshot();
            facts.put("Provider", snapshot.definition().format().provider());
            facts.put("Statistics", Part.totalBytes(snapshot.parts()) + " bytes, " + snapshot.rows() + " rows");
        }
        table.ifPresent(found -> facts.put("Schema", found.schema().treeString()));
        return facts.entrySet().stream()
                .map(fact -> fact.getKey() + ": " + fact.getValue() + "\n")
                .collect(Collectors.joining());
    }
}
