package dev.kiln.server.kylin;

import dev.kiln.bridge.StagedClickHouseTable;
import dev.kiln.error.ErrorCode;
import dev.kiln.metadata.TableName;
import dev.kiln.server.http.Call;
import dev.kiln.server.session.Backend;
import dev.kiln.server.tables.NewTable;
import dev.kiln.server.tables.Sources;
import dev.kiln.server.tables.TableOperations;
import dev.kiln.sources.SourceSchema;
import dev.kiln.sources.SourceSpec;
import dev.kiln.table.definition.Replacing;
import dev.kiln.table.definition.TableDefinition;
import dev.kiln.table.store.PinnedTable;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.TableIdentifier;
import org.apache.spark.sql.catalyst.analysis.NoSuchNamespaceException;
import org.apache.spark.sql.catalyst.catalog.SessionCatalog;
import scala.Option;

/** The routes that create a table, and that define an empty one anew. */
record TableDefinitions(Backend backend, InternalTables tables, Loads loads) {
    void create(Call call) {
        TableName name = InternalTables.inPath(call, ProjectAccess.inQuery(call), KylinError.EMPTY_PARAMETER);
        Definition definition = Definition.of(Fields.ofBody(call));
        Sources sources = new Sources(backend, call.spark(), call.caller());
        SourceSpec source =
                sources.admit(definition.namedSource(name).orElseGet(() -> usualSource(call.spark(), name)));
        SourceSchema found = sources.schemaOf(source);
        NewTable table = definition.toTable(name, found.columns(), Optional.of(source));
        checked(call, table, found);
        try {
            new TableOperations(backend, call.spark(), call.caller()).create(table);
        } catch (NoSuchNamespaceException e) {
            throw ErrorCode.CONCURRENT_WRITE.error(
                    "The database of " + name + " was dropped meanwhile. Send the request again.", e);
        }
    }

    /** One commit, which keeps the table's id and history. It keeps the source and the columns too, unless another source is named. */
    void update(Call call) {
        TableName name = InternalTables.inPath(call, ProjectAccess.inQuery(call), KylinError.EMPTY_PARAMETER);
        Definition definition = Definition.of(Fields.ofBody(call));
        PinnedTable table = tables.require(name);
        if (!table.snapshot().parts().isEmpty()) {
            throw KylinError.TABLE_OPERATION_FAILED.error("Cannot update " + KylinNames.of(name) + ": it has "
                    + table.snapshot().rows() + " rows. Change its layout with system.rebuild, which keeps them.");
        }
        Sources sources = new Sources(backend, call.spark(), call.caller());
        TableOperations.requireMayPlace(call.caller(), table.definition().properties(), definition.properties());
        Optional<SourceSpec> current = SourceSpec.in(table.definition().properties());
        Optional<SourceSpec> other = definition
                .namedSource(table.name())
                .filter(named -> !current.map(SourceSpec::toProperties).equals(Optional.of(named.toProperties())))
                .map(sources::admit);
        if (other.isEmpty() && Sources.showsMore(table.definition().properties(), definition.properties())) {
            current.ifPresent(sources::admit);
        }
        SourceSchema found = other.map(sources::schemaOf).orElseGet(() -> SourceSchema.keptBy(table.definition()));
        TableDefinition next =
                checked(call, definition.toTable(table.name(), found.columns(), other.or(() -> current)), found);
        loads.discardUnfinished(table.stored().id(), call.caller().name());
        // This is refused if rows have arrived since the table was seen to be empty.
        StagedClickHouseTable.replacing(table, next).commitStagedChanges();
    }

    private TableDefinition checked(Call call, NewTable table, SourceSchema found) {
        TableDefinition definition = TableDefinition.of(
                table.name(),
                Replacing.requiringKey(found.columns(), table.properties()),
                table.transforms(),
                found.addedTo(table.properties()));
        DateSample.check(call.spark(), definition, backend.zone());
        return definition;
    }

    private static SourceSpec usualSource(SparkSession spark, TableName name) {
        SessionCatalog catalog = spark.sessionState().catalog();
        if (!catalog.databaseExists(name.database())
                || !catalog.tableExists(new TableIdentifier(name.table(), Option.apply(name.database())))) {
            throw KylinError.NO_SUCH_TABLE.error("There is no source table " + KylinNames.of(name)
                    + " in Spark's session catalog. Check its name, or name a source in tbl_properties.");
        }
        return new SourceSpec(KylinProperties.usualSource(name), Optional.empty(), Map.of(), Optional.empty());
    }
}
