package dev.kiln.table.definition;

import dev.kiln.error.ErrorCode;
import dev.kiln.table.setting.Durations;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.SchemaUtils;

/** Checks the properties that describe a table's source, without looking at the source. */
public final class SourceChecks {
    private static final String REFERENCE_PREFIX = "secret:";
    private static final Pattern REFERENCE = Pattern.compile(REFERENCE_PREFIX + "(\\w+)");

    private SourceChecks() {}

    /** The name in an option's value such as {@code secret:orders_db}. */
    public static Optional<String> secretNamedBy(String value) {
        return Optional.of(REFERENCE.matcher(value)).filter(Matcher::matches).map(reference -> reference.group(1));
    }

    /** Whether the source says which rows were updated and deleted, and not only which there are. */
    public static boolean givesChanges(Map<String, String> properties) {
        return TableProperty.SOURCE_FORMAT.givenIn(properties).equals(Optional.of(SourceFormat.POSTGRES))
                || TableProperty.SOURCE_VALUE_FORMAT.in(properties).equals(Optional.of("debezium"));
    }

    static void check(Map<String, String> properties) {
        properties.forEach((key, value) -> {
            if (key.startsWith(TableProperty.SOURCE_OPTION_PREFIX)
                    && value.startsWith(REFERENCE_PREFIX)
                    && secretNamedBy(value).isEmpty()) {
                throw ErrorCode.INVALID_DEFINITION.error(
                        key + " is not a reference to a secret. Write it like 'secret:orders_db',"
                                + " with only letters, digits and _ in the name");
            }
        });
        if (TableProperty.SOURCE.in(properties).isEmpty()) {
            requireNothingOfASource(properties);
        }
        checkCursor(properties);
        checkMessages(properties);
        checkChanges(properties);
        checkScheduledMode(properties);
    }

    private static void requireNothingOfASource(Map<String, String> properties) {
        properties.keySet().stream()
                .filter(key ->
                        key.startsWith(TableProperty.SOURCE.key()) || key.equals(TableProperty.CURSOR_COLUMN.key()))
                .filter(key -> !properties.getOrDefault(key, "").isBlank())
                .filter(key -> !key.contains(".") || key.startsWith(TableProperty.SOURCE_OPTION_PREFIX))
                .findFirst()
                .ifPresent(key -> {
                    throw ErrorCode.INVALID_DEFINITION.error(
                            key + " is set but source is not. Name a table or a path in source");
                });
    }

    private static void checkCursor(Map<String, String> properties) {
        boolean hasCursor = TableProperty.CURSOR_COLUMN.in(properties).isPresent();
        if (hasCursor && !isTable(properties)) {
            throw ErrorCode.INVALID_DEFINITION.error(
                    "cursorColumn is for a source that is a table. Incremental loads of "
                            + TableProperty.SOURCE_FORMAT.in(properties).orElseThrow()
                            + " find what is new without one; leave it out");
        }
        TableProperty.CURSOR_LOOKBACK.in(properties).ifPresent(lookback -> {
            if (!hasCursor) {
                throw ErrorCode.INVALID_DEFINITION.error(
                        "cursorLookback needs a cursorColumn. Name one, or leave it out");
            }
            if (!lookback.strip().matches("\\d{1,18}")
                    && Durations.parse(lookback).isEmpty()) {
                throw ErrorCode.INVALID_DEFINITION.error("cursorLookback cannot be '" + lookback
                        + "'. Give a duration such as '10 minutes', or for a cursor of numbers a whole number");
            }
        });
    }

    private static void checkMessages(Map<String, String> properties) {
        boolean decodes = TableProperty.SOURCE_VALUE_FORMAT.in(properties).isPresent();
        if (decodes && !TableProperty.SOURCE_FORMAT.givenIn(properties).equals(Optional.of(SourceFormat.KAFKA))) {
            throw ErrorCode.INVALID_DEFINITION.error(
                    "the property sourceValueFormat is for sourceFormat = 'kafka'. Leave it out");
        }
        TableProperty.SOURCE_SCHEMA.in(properties).ifPresent(schema -> {
            if (!decodes) {
                throw ErrorCode.INVALID_DEFINITION.error(
                        "the property sourceSchema needs sourceValueFormat = 'json'. Set that, or leave it out");
            }
            try {
                SchemaUtils.checkSchemaColumnNameDuplication(StructType.fromDDL(schema), false);
            } catch (Exception e) {
                throw ErrorCode.INVALID_DEFINITION.error(
                        "the property sourceSchema is not a list of columns with different names. Write it like 'id bigint, tags array<string>'. "
                                + String.valueOf(e.getMessage())
                                        .strip()
                                        .lines()
                                        .findFirst()
                                        .orElse("")
                                        .replaceFirst("\\.$", ""),
                        e);
            }
        });
    }

    private static void checkChanges(Map<String, String> properties) {
        Stream.of(
                        TableProperty.SOURCE_QUERY,
                        TableProperty.SOURCE_SCHEMA,
                        TableProperty.VERSION_COLUMN,
                        TableProperty.DELETED_COLUMN)
                .filter(property -> property.in(properties).isPresent() && givesChanges(properties))
                .findFirst()
                .ifPresent(property -> {
                    throw ErrorCode.UNSUPPORTED_OPTION.error("the property " + property.key()
                            + " does not go with a source of changes, which itself says what each row has come to."
                            + " Leave it out, and filter or compute in a view over the table");
                });
    }

    private static void checkScheduledMode(Map<String, String> properties) {
        ScheduledLoad mode = TableProperty.SCHEDULED_LOAD.givenIn(properties).orElse(ScheduledLoad.FULL);
        if (mode == ScheduledLoad.CHANGED
                && TableProperty.SOURCE_FORMAT
                        .givenIn(properties)
                        .filter(SourceFormat::isFiles)
                        .isEmpty()) {
            throw ErrorCode.INVALID_DEFINITION.error(
                    "scheduledLoad = 'changed' needs a source of files. Use full or incremental");
        }
        if (mode == ScheduledLoad.INCREMENTAL
                && isTable(properties)
                && TableProperty.CURSOR_COLUMN.in(properties).isEmpty()) {
            throw ErrorCode.INVALID_DEFINITION.error(
                    "scheduledLoad = 'incremental' needs a cursorColumn to tell which of the"
                            + " source's rows are new. Name one, or use full");
        }
    }

    private static boolean isTable(Map<String, String> properties) {
        return TableProperty.SOURCE_FORMAT.givenIn(properties).orElse(SourceFormat.JDBC) == SourceFormat.JDBC;
    }
}
