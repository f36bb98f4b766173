package dev.kiln.table.log;

import com.fasterxml.jackson.databind.JsonNode;
import dev.kiln.error.ErrorCode;
import dev.kiln.table.definition.TableDefinition;
import dev.kiln.table.types.StoredTypes;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.Optional;
import java.util.Set;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.types.TimestampNTZType;
import org.jspecify.annotations.Nullable;

/** The features of Delta's protocol that some logs have and others lack. */
public enum TableFeature {
    /** No Delta knows it, so none writes to the table. Nor does one from 3.1 on vacuum it. */
    KILN_MANAGED("kilnManaged"),
    TIMESTAMP_NTZ("timestampNtz"),
    /** Lets other readers of Parquet parts see the visible names of columns and fields. */
    COLUMN_MAPPING("columnMapping"),
    /** Stops Deltas before 3.1, whose vacuum ignores writer features and would delete the files inside live parts. */
    VACUUM_PROTOCOL_CHECK("vacuumProtocolCheck"),
    /** Comes with the first {@link Mask}, so that no reader which would bring deleted rows back opens the log. */
    DELETION_VECTORS("deletionVectors"),

    /** Comes with the first part in a {@link ColdStore}, and keeps the definition in a version that earlier releases refuse. It cannot bind readers, since Delta Kernel would then write no checkpoint. */
    COLD_PARTS("kilnColdParts"),

    /** Tells other readers of Parquet parts that some hold a column in a narrower type. */
    TYPE_WIDENING("typeWidening");

    private final String deltaName;

    TableFeature(String deltaName) {
        this.deltaName = deltaName;
    }

    /** Those of a {@code protocol} action. Refuses another reader feature. */
    static Set<TableFeature> in(JsonNode protocol) {
        Set<TableFeature> features = EnumSet.noneOf(TableFeature.class);
        for (String name : Json.texts(protocol.path("readerFeatures"))) {
            features.add(named(name)
                    .orElseThrow(() -> ErrorCode.NEWER_FORMAT.error("The table's log needs the Delta feature " + name
                            + ", which this release cannot read. Upgrade Kiln.")));
        }
        Json.texts(protocol.path("writerFeatures")).forEach(name -> named(name).ifPresent(features::add));
        return features;
    }

    String deltaName() {
        return deltaName;
    }

    boolean bindsReaders() {
        return this != KILN_MANAGED && this != COLD_PARTS;
    }

    boolean isNeededBy(TableDefinition definition) {
        return switch (this) {
            case KILN_MANAGED -> true;
            case DELETION_VECTORS, COLD_PARTS -> false;
            case TYPE_WIDENING ->
                isForDeltaReaders(definition)
                        && definition.columns().stream()
                                .anyMatch(column ->
                                        !column.evolution().widenings().isEmpty());
            case TIMESTAMP_NTZ ->
                definition.columns().stream()
                        .anyMatch(column -> StoredTypes.contains(column.type(), TimestampNTZType.class::isInstance));
            case COLUMN_MAPPING ->
                isForDeltaReaders(definition)
                        && definition.columns().stream()
                                .anyMatch(column -> !column.name().equals(column.physicalName())
                                        || StoredTypes.contains(column.type(), StructType.class::isInstance));
            case VACUUM_PROTOCOL_CHECK -> !definition.format().isParquet();
        };
    }

    /** Whether stock Delta can read the table's rows, and not only list its parts. */
    static boolean isForDeltaReaders(TableDefinition definition) {
        return definition.format().isParquet() && !definition.isLink();
    }

    private static Optional<TableFeature> named(@Nullable String name) {
        return Arrays.stream(values())
                .filter(feature -> feature.deltaName.equals(name))
                .findFirst();
    }
}
