package dev.kiln.table.definition;

import dev.kiln.error.ErrorCode;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** What a table's properties ask for its old parts. */
public record AgeRules(Optional<AgeLimit> recompress, Optional<AgeLimit> move, Optional<String> coldLocation) {
    private static final Pattern ABSOLUTE = Pattern.compile("(?s)/.*|[A-Za-z][A-Za-z0-9+.-]*:/.*");
    private static final Pattern SECRET =
            Pattern.compile("(?is)s3\\w*://[^/]*[:@].*|[^/]*//[^/]*:[^/]*@.*|[^/]+/.*\\?.*");

    public static AgeRules of(TableDefinition definition) {
        return of(definition.columns(), definition.properties());
    }

    static AgeRules of(List<TableColumn> columns, Map<String, String> properties) {
        AgeRules rules = new AgeRules(
                AgeLimit.of(TableProperty.RECOMPRESS_AFTER, columns, properties),
                AgeLimit.of(TableProperty.MOVE_AFTER, columns, properties),
                TableProperty.COLD_LOCATION.givenIn(properties));
        if (rules.move.isPresent() && rules.coldLocation.isEmpty()) {
            throw ErrorCode.INVALID_DEFINITION.error(
                    "moveAfter is set but coldLocation is not. Name a directory or a URL in coldLocation, or leave both out");
        }
        return rules;
    }

    /** Those by whose bounds a part's age is told. */
    public Stream<TableColumn> columns() {
        return Stream.concat(recompress.stream(), move.stream()).map(AgeLimit::column);
    }

    /**
     * The properties that are taken over from another table or an earlier version, with the cold location of {@code own}.
     * A location is never taken over, since not all who may copy or restore a table may say where it writes.
     */
    public static Map<String, String> withLocationOf(Map<String, String> own, Map<String, String> takenOver) {
        Map<String, String> properties = new TreeMap<>(takenOver);
        properties.remove(TableProperty.COLD_LOCATION.key());
        TableProperty.COLD_LOCATION
                .in(own)
                .ifPresentOrElse(
                        place -> properties.put(TableProperty.COLD_LOCATION.key(), place),
                        () -> properties.remove(TableProperty.MOVE_AFTER.key()));
        return properties;
    }

    /** An error does not repeat the text, which may hold a secret. */
    static String location(String key, String text) {
        String place = text.strip();
        if (SECRET.matcher(place).matches()) {
            throw ErrorCode.INVALID_DEFINITION.error(
                    key + " has credentials or a query in it, and properties are stored as"
                            + " plain text in the table's log. Give credentials as spark.hadoop settings");
        }
        if (!ABSOLUTE.matcher(place).matches() || !isPath(place)) {
            throw ErrorCode.INVALID_DEFINITION.error(
                    key + " is not an absolute path or a URL. Write it like /mnt/cold or s3a://bucket/cold");
        }
        return place;
    }

    private static boolean isPath(String place) {
        try {
            return new org.apache.hadoop.fs.Path(place).isAbsolute() && place.indexOf(0) < 0;
        } catch (IllegalArgumentException e) {
            return false;
        }
    }
}
