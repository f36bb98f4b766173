package dev.kiln.bridge;

import dev.kiln.error.ErrorCode;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;

/** Scans and writes take no options but those that the extension has taken. Ignoring one could replace the wrong rows. */
public final class Options {
    private Options() {}

    public static void requireNoneToRead(String table, CaseInsensitiveStringMap options) {
        // With the extensions, these two never get this far.
        boolean travels = options.containsKey("versionAsOf") || options.containsKey("timestampAsOf");
        requireNone(
                "read " + table,
                options,
                travels
                        ? "Add KilnExtensions to spark.sql.extensions, or say VERSION AS OF or TIMESTAMP AS OF in SQL"
                        : "Leave it out");
    }

    static void requireNoneToWrite(String table, CaseInsensitiveStringMap options) {
        requireNone(
                "write to " + table,
                options,
                options.containsKey("checkpointLocation")
                        ? "It is for streams that run in micro-batches, so not for a continuous trigger"
                        : "Say what you mean with writeTo's overwrite(condition), overwritePartitions() or tableProperty()");
    }

    private static void requireNone(String action, CaseInsensitiveStringMap options, String wayOut) {
        if (!options.isEmpty()) {
            String key = options.asCaseSensitiveMap().keySet().iterator().next();
            throw ErrorCode.UNSUPPORTED_OPTION.error(
                    "Cannot " + action + ": the option " + key + " is not supported. " + wayOut + ".");
        }
    }
}
