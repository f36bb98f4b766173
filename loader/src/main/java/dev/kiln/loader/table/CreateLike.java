package dev.kiln.loader.table;

import dev.kiln.catalog.SourceNames;
import dev.kiln.catalog.TableTarget;
import dev.kiln.table.definition.AgeRules;
import dev.kiln.table.definition.TableDefinition;
import dev.kiln.table.definition.TableProperty;
import dev.kiln.table.setting.KilnSettings;
import dev.kiln.table.store.PinnedTable;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.NoSuchNamespaceException;
import org.apache.spark.sql.catalyst.analysis.TableAlreadyExistsException;
import org.apache.spark.sql.connector.catalog.TableCatalog;
import org.apache.spark.sql.connector.expressions.Transform;

/**
 * {@code CREATE TABLE ... LIKE}. Of an internal table it copies all but the source, the schedules of loads and the owner, so
 * that nothing is loaded twice, and the cold location. Of anything else it copies the columns.
 */
public record CreateLike(TableTarget target, List<String> model, Map<String, String> given, boolean skipExisting) {
    private static final Set<String> OF_LOADS = Stream.of(
                    TableProperty.CURSOR_COLUMN,
                    TableProperty.CURSOR_LOOKBACK,
                    TableProperty.DATE_PARTITION_FORMAT,
                    TableProperty.ON_SCHEMA_CHANGE,
                    TableProperty.ON_ERROR,
                    TableProperty.INFERRED_COLUMNS,
                    TableProperty.LOAD_EVERY,
                    TableProperty.SCHEDULED_LOAD)
            .map(TableProperty::key)
            .collect(Collectors.toUnmodifiableSet());

    @SuppressWarnings("deprecation")
    public void run(SparkSession spark) {
        Optional<TableDefinition> internal = TableTarget.ifInternal(spark, model)
                .filter(table -> !new SourceNames(spark).isTemporaryView(model))
                .flatMap(TableTarget::find)
                .map(PinnedTable::definition)
                .filter(table -> !table.isView());
        Map<String, String> properties = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        internal.ifPresent(table -> {
            Map<String, String> taken = AgeRules.withLocationOf(given, table.properties());
            TableProperty.all().stream()
                    .filter(property -> !OF_LOADS.contains(property.key())
                            && !property.key().startsWith(TableProperty.SOURCE.key()))
                    .forEach(property -> property.in(taken).ifPresent(value -> properties.put(property.key(), value)));
            properties.put(TableCatalog.PROP_PROVIDER, table.format().provider());
        });
        properties.put(TableProperty.OWNER.key(), KilnSettings.userOf(spark));
        properties.putAll(given);
        try {
            target.catalog()
                    .createTable(
                            target.identifier(),
                            internal.map(TableDefinition::schema)
                                    .orElseGet(() -> spark.table(SourceNames.quote(model))
                                            .schema()),
                            internal.map(TableDefinition::transforms).orElse(new Transform[0]),
                            new HashMap<>(properties));
        } catch (TableAlreadyExistsException | NoSuchNamespaceException e) {
            if (!skipExisting || e instanceof NoSuchNamespaceException) {
                ExceptionUtils.<Boolean>rethrow(e);
            }
        }
    }
}
