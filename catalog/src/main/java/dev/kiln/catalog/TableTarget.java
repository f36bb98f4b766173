package dev.kiln.catalog;

import dev.kiln.error.ErrorCode;
import dev.kiln.metadata.TableDescriptor;
import dev.kiln.metadata.TableName;
import dev.kiln.metadata.job.JobKind;
import dev.kiln.metadata.job.JobSpec;
import dev.kiln.metadata.store.TableRecord;
import dev.kiln.table.job.Job;
import dev.kiln.table.store.PinnedTable;
import dev.kiln.views.definition.PlainView;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.connector.catalog.Identifier;

/** The internal table that an operation names. It need not exist. */
public record TableTarget(InternalCatalog catalog, Identifier identifier) {
    /** Resolves a name as a query in this session would. */
    public static TableTarget of(SparkSession spark, String name) {
        SourceNames names = new SourceNames(spark);
        return of(names, parse(names, name));
    }

    /** Empty unless the name is in a Kiln catalog, whether or not a temporary view hides it. */
    public static Optional<TableTarget> ifInternal(SparkSession spark, List<String> name) {
        SourceNames.Resolved resolved = new SourceNames(spark).resolve(name);
        return resolved.catalog() instanceof InternalCatalog catalog
                ? Optional.of(new TableTarget(catalog, resolved.identifier()))
                : Optional.empty();
    }

    /** Resolves a name in a given catalog, which the name may repeat. */
    public static TableTarget in(InternalCatalog catalog, SparkSession spark, String name) {
        SourceNames names = new SourceNames(spark);
        List<String> parts = new ArrayList<>(parse(names, name));
        boolean namesCatalog =
                parts.size() > 1 && spark.sessionState().catalogManager().isCatalogRegistered(parts.get(0));
        if (!namesCatalog) {
            parts.add(0, catalog.name());
        }
        return of(names, parts);
    }

    private static TableTarget of(SourceNames names, List<String> parts) {
        SourceNames.Resolved resolved = names.resolve(parts);
        if (!(resolved.catalog() instanceof InternalCatalog catalog)) {
            throw ErrorCode.INVALID_NAME.error(String.join(".", parts) + " is not an internal table: its catalog, "
                    + resolved.catalog().name() + ", is not Kiln's. Name a table in a Kiln catalog.");
        }
        return new TableTarget(catalog, resolved.identifier());
    }

    private static List<String> parse(SourceNames names, String name) {
        return names.parse(name)
                .orElseThrow(() -> ErrorCode.INVALID_NAME.error("'" + name + "' is not a table's name. Write it like"
                        + " db.events, with backquotes around a part that has other characters than letters,"
                        + " digits and _."));
    }

    /** The full name, without reading the table. Empty if no table can have it. */
    public Optional<TableName> name() {
        Identifier full = catalog.qualify(identifier);
        String[] namespace = full.namespace();
        return namespace.length == 2
                ? Optional.of(new TableName(namespace[0], namespace[1], full.name()))
                : Optional.empty();
    }

    public static TableTarget of(InternalCatalog catalog, TableName name) {
        return new TableTarget(catalog, Identifier.of(new String[] {name.project(), name.database()}, name.table()));
    }

    /** The table's record, without reading its log. */
    public Optional<TableDescriptor> descriptor() {
        return name().flatMap(catalog.warehouse().metastore().tables()::find).map(TableRecord::descriptor);
    }

    /** A job on this table, which only the caller can run if it has no arguments. */
    public JobSpec job(SparkSession spark, JobKind kind, Optional<Map<String, Object>> arguments) {
        Optional<TableDescriptor> found = descriptor();
        return Job.spec(
                spark,
                kind,
                found.map(TableDescriptor::tableName).or(this::name).orElse(null),
                found.map(TableDescriptor::id).orElse(null),
                arguments);
    }

    public Optional<PinnedTable> find() {
        return catalog.pin(identifier);
    }

    public Optional<PlainView> plainView() {
        return name().flatMap(name -> PlainView.find(catalog.warehouse().metastore(), name));
    }

    public PinnedTable pin() {
        return find().orElseThrow(() -> plainView().isPresent()
                ? ErrorCode.UNSUPPORTED_OPERATION.error(
                        "It is a view that stores no rows. Name a table or a materialized view.")
                : ErrorCode.TABLE_NOT_FOUND.error("The table does not exist. Check its name, or create it."));
    }

    /** As {@link #pin}, for an operation that changes rows, which a materialized view or a link refuses. */
    public PinnedTable pinToChange() {
        PinnedTable table = pin();
        table.requireWritable();
        return table;
    }

    @Override
    public String toString() {
        return identifier.toString();
    }
}
