package dev.kiln.server.guard;

import dev.kiln.catalog.TableTarget;
import dev.kiln.compat.ScalaInterop;
import dev.kiln.metadata.Names;
import dev.kiln.server.access.Caller;
import dev.kiln.table.definition.TableProperty;
import java.util.Collection;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.plans.logical.UnresolvedTableSpec;
import org.apache.spark.sql.connector.catalog.TableCatalog;

/** Keeps the properties that name a source or a cold location, or widen what is taken from a source, for global admins. See {@code Sources} for why. */
record PropertyGuard(Caller caller) {
    private static final List<String> RESERVED_PREFIXES = Stream.of(
                    TableProperty.SOURCE.key(),
                    TableProperty.CURSOR_COLUMN.key(),
                    TableProperty.ON_ERROR.key(),
                    TableProperty.ON_SCHEMA_CHANGE.key(),
                    TableProperty.INFERRED_COLUMNS.key(),
                    TableProperty.COLD_LOCATION.key(),
                    TableCatalog.OPTION_PREFIX,
                    "kiln.")
            .map(Names::key)
            .toList();

    void check(Collection<String> keys) {
        for (String key : keys) {
            if (RESERVED_PREFIXES.stream().anyMatch(Names.key(key.strip())::startsWith)) {
                caller.requireAdmin("set or remove the property " + key + " in SQL");
            }
        }
    }

    void check(UnresolvedTableSpec spec) {
        if (spec.location().isDefined() || spec.serde().isDefined() || spec.external()) {
            throw AllowedSql.refusal("LOCATION, EXTERNAL, ROW FORMAT or STORED AS");
        }
        if (spec.optionExpression().options().nonEmpty()) {
            throw AllowedSql.refusal("OPTIONS in place of TBLPROPERTIES");
        }
        check(ScalaInterop.asJava(spec.properties()).keySet());
    }

    /** The next load would fill a new column from the source. */
    void checkNewColumns(TableTarget table) {
        if (table.descriptor()
                .flatMap(found -> TableProperty.SOURCE.in(found.properties()))
                .isPresent()) {
            caller.requireAdmin("add or rename the columns of a table that has a source");
        }
    }
}
