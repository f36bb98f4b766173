package dev.kiln.catalog;

import dev.kiln.error.ErrorCode;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * The options of a write that jobs written for Delta give.
 *
 * @param dynamic whether an overwrite replaces only the partitions that it has rows for; empty to leave that to the session
 */
record DeltaOptions(
        Optional<String> replaceWhere, boolean mergeSchema, Optional<Boolean> dynamic, boolean overwriteSchema) {
    private static final String REPLACE_WHERE = "replaceWhere";
    private static final String MERGE_SCHEMA = "mergeSchema";
    private static final String OVERWRITE_MODE = "partitionOverwriteMode";
    private static final String OVERWRITE_SCHEMA = "overwriteSchema";

    /** Empty if there is none of them. With one of them, any other option is refused. */
    static Optional<DeltaOptions> in(Map<String, String> given) {
        Map<String, String> options = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        options.putAll(given);
        Optional<String> where = Optional.ofNullable(options.remove(REPLACE_WHERE));
        Optional<Boolean> merge = choice(options, MERGE_SCHEMA, "true", "false");
        Optional<Boolean> dynamic = choice(options, OVERWRITE_MODE, "dynamic", "static");
        Optional<Boolean> overwriteSchema = choice(options, OVERWRITE_SCHEMA, "true", "false");
        if (options.size() == given.size()) {
            return Optional.empty();
        }
        if (!options.isEmpty()) {
            throw ErrorCode.UNSUPPORTED_OPTION.error(
                    "The option " + options.keySet().iterator().next() + " of a write is not supported. Leave it out.");
        }
        DeltaOptions found = new DeltaOptions(where, merge.orElse(false), dynamic, overwriteSchema.orElse(false));
        if (Stream.of(where.isPresent(), dynamic.orElse(false), found.overwriteSchema)
                        .filter(said -> said)
                        .count()
                > 1) {
            throw ErrorCode.UNSUPPORTED_OPTION.error("The options " + REPLACE_WHERE + ", " + OVERWRITE_MODE
                    + " = dynamic and " + OVERWRITE_SCHEMA + " each say which rows to replace. Keep one.");
        }
        return Optional.of(found);
    }

    /** Whether an overwrite keeps the table, where {@code saveAsTable} would otherwise make it anew. */
    boolean keepsTable() {
        return !overwriteSchema && (replaceWhere.isPresent() || mergeSchema || dynamic.isPresent());
    }

    private static Optional<Boolean> choice(Map<String, String> options, String key, String yes, String no) {
        Optional<String> value = Optional.ofNullable(options.remove(key));
        if (value.filter(text -> !text.equalsIgnoreCase(yes) && !text.equalsIgnoreCase(no))
                .isPresent()) {
            throw ErrorCode.UNSUPPORTED_OPTION.error(
                    "The option " + key + " cannot be '" + value.get() + "'. Say " + yes + " or " + no + ".");
        }
        return value.map(yes::equalsIgnoreCase);
    }
}
