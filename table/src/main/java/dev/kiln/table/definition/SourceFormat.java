package dev.kiln.table.definition;

import dev.kiln.error.ErrorCode;
import java.util.Arrays;
import java.util.Locale;
import java.util.stream.Collectors;

/** The values of {@code sourceFormat}. */
public enum SourceFormat {
    PARQUET,
    ORC,
    CSV,
    JSON,
    JDBC,
    KAFKA,
    POSTGRES;

    public static SourceFormat named(String name) {
        return Arrays.stream(values())
                .filter(format -> format.name().equalsIgnoreCase(name))
                .findFirst()
                .orElseThrow(() -> ErrorCode.UNSUPPORTED_FORMAT.error("The format '" + name + "' is not supported. Use "
                        + Arrays.stream(values()).map(SourceFormat::sparkName).collect(Collectors.joining(" or "))
                        + "."));
    }

    public String sparkName() {
        return name().toLowerCase(Locale.ROOT);
    }

    /** Whether {@code source} is a path. */
    public boolean isFiles() {
        return this == PARQUET || this == ORC || isText();
    }

    public boolean isText() {
        return this == CSV || this == JSON;
    }

    /** Whether the source is read from a log, so that loads are incremental unless they say {@code full => true}. */
    public boolean isStream() {
        return !isFiles() && this != JDBC;
    }
}
