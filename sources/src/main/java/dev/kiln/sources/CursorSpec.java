package dev.kiln.sources;

import dev.kiln.metadata.Names;
import dev.kiln.sources.cursor.CursorColumn;
import dev.kiln.sources.cursor.RowIdentity;
import dev.kiln.sources.cursor.Updates;
import dev.kiln.table.definition.TableProperty;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.types.StructType;

/** What a source's properties say of its cursor. */
record CursorSpec(SourceSpec spec) {
    /** Empty if it has none. Refuses a wrong one. */
    Optional<CursorColumn> columnIn(StructType columns) {
        updates();
        return spec.setting(TableProperty.CURSOR_COLUMN)
                .map(name -> CursorColumn.in(columns, name, spec.setting(TableProperty.CURSOR_LOOKBACK)));
    }

    RowIdentity rowIdentity(List<String> values, List<String> key) {
        return new RowIdentity(values, key, spec.fillsKeyedTable(), updates());
    }

    /** For {@link Source#identity}. */
    String sourceIdentity() {
        return spec.location()
                + spec.setting(TableProperty.CURSOR_COLUMN)
                        .map(name -> " by " + Names.key(name.strip()))
                        .orElse("");
    }

    private Updates updates() {
        return SourceFlags.given(spec, Updates.OPTION)
                .map(raise -> raise ? Updates.RAISE_CURSOR : Updates.KEEP_CURSOR)
                .orElse(Updates.UNKNOWN);
    }
}
