package dev.kiln.server.tables;

import dev.kiln.metadata.TableName;
import dev.kiln.metadata.store.Metastore;
import dev.kiln.metadata.store.TableRecord;
import java.util.Map;
import java.util.Optional;

/** What a view's query names. */
public record LineageNode(String project, String database, String table, Kind kind) {
    public enum Kind {
        TABLE,
        VIEW,
        PLAIN_VIEW
    }

    static LineageNode of(TableName name, Kind kind) {
        return new LineageNode(name.project(), name.database(), name.table(), kind);
    }

    /** Empty if nothing has the name. */
    static Optional<LineageNode> named(Metastore metastore, TableName name) {
        return metastore
                .tables()
                .find(name)
                .map(TableRecord::descriptor)
                .map(table -> of(table.tableName(), kindOf(table.properties())))
                .or(() -> metastore.plainViews().find(name).map(view -> of(view.name(), Kind.PLAIN_VIEW)));
    }

    static Kind kindOf(Map<String, String> properties) {
        return TableKind.of(properties) == TableKind.VIEW ? Kind.VIEW : Kind.TABLE;
    }
}
