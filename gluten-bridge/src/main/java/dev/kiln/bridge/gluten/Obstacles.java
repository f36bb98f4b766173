package dev.kiln.bridge.gluten;

import dev.kiln.bridge.scan.TableRead;
import dev.kiln.table.definition.PartitionField;
import dev.kiln.table.definition.TableColumn;
import dev.kiln.table.definition.TableDefinition;
import dev.kiln.table.log.Part;
import dev.kiln.table.log.Snapshot;
import dev.kiln.table.log.Tier;
import dev.kiln.table.store.PinnedTable;
import dev.kiln.table.store.StoredTable;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.catalyst.util.CharVarcharUtils;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DecimalType;

/** The reasons for which Gluten would misread a table, or fail on it. Each is a clause that a log line can end with. */
final class Obstacles {
    /** Gluten finds a part by comparing a path's text with a URI's, and Delta takes {@code @} for time travel. */
    private static final Pattern PLAIN_PATH = Pattern.compile("[A-Za-z0-9/_.=+~,-]+");

    private static final Set<DataType> PLAIN_TYPES = Set.of(
            DataTypes.BooleanType,
            DataTypes.ByteType,
            DataTypes.ShortType,
            DataTypes.IntegerType,
            DataTypes.LongType,
            DataTypes.FloatType,
            DataTypes.DoubleType,
            DataTypes.StringType,
            DataTypes.BinaryType,
            DataTypes.DateType,
            DataTypes.TimestampType);

    private final TableRead read;
    private final PinnedTable table;
    private final StoredTable stored;
    private final TableDefinition definition;

    private Obstacles(TableRead read) {
        this.read = read;
        this.table = read.table();
        this.stored = table.stored();
        this.definition = table.definition();
    }

    /** Empty if Gluten would read the same rows as Kiln. */
    static Optional<String> first(TableRead read) {
        Obstacles all = new Obstacles(read);
        return Stream.<Supplier<Optional<String>>>of(
                        all::ofKind, all::ofColumns, all::ofParts, all::ofPlace, all::ofLog)
                .flatMap(check -> check.get().stream())
                .findFirst();
    }

    private Optional<String> ofKind() {
        return when(definition.isLink(), "it is a link, whose files are not beside its log")
                .or(() -> when(definition.format().isParquet(), "its parts are Parquet files"))
                .or(() -> when(!definition.keys().arePlain(), "it has a key that is an expression, or a token index"))
                .or(() -> when(definition.isView(), "it is a materialized view"))
                .or(() -> when(definition.replacing().isPresent(), "it is a replacing table"))
                .or(() -> when(read.hidesTombstones(), "it has a deletedColumn"));
    }

    private Optional<String> ofColumns() {
        for (TableColumn column : definition.columns()) {
            DataType type =
                    CharVarcharUtils.replaceCharVarcharWithString(column.field().dataType());
            if (!PLAIN_TYPES.contains(type) && !(type instanceof DecimalType)) {
                return Optional.of("its column " + column.name() + " has the type " + type.catalogString());
            }
            if (!column.name().equals(column.physicalName())) {
                return Optional.of("its column " + column.name() + " is stored as " + column.physicalName());
            }
        }
        return Optional.empty();
    }

    private Optional<String> ofParts() {
        List<Part> parts = table.snapshot().parts();
        long shape = definition.shape().checksum();
        return when(
                        parts.stream().anyMatch(part -> part.shapeChecksum() != shape),
                        "it has parts from before a change of its columns or indexes, which a full optimize rewrites")
                .or(() ->
                        when(parts.stream().anyMatch(part -> Tier.of(part).cold()), "it has parts in a cold location"))
                .or(() ->
                        when(Part.anyMasked(parts), "it has deleted rows in its parts, which a full optimize rewrites"))
                .or(() -> when(
                        parts.stream().anyMatch(this::hasEmptyPartitionValue),
                        "it has '' in a partition column, which the log cannot tell from NULL"))
                .or(() -> when(
                        definition.bucketing() != null
                                && !parts.stream().map(Part::path).allMatch(Obstacles::isPlain),
                        "it has buckets under a partition whose directory needs escaping"));
    }

    private Optional<String> ofPlace() {
        String root = stored.root().toString();
        return when(
                        !stored.root().isLocal(),
                        "it is in a remote warehouse, and its log names no storage policy of Gluten's")
                .or(() -> when(!isPlain(root), "the path of its directory needs escaping"))
                .or(() -> when(!wasCreatedIn(root), "its warehouse has moved, and its log names the earlier place"));
    }

    private Optional<String> ofLog() {
        Snapshot pinned = table.snapshot();
        Snapshot newest = stored.newest();
        Snapshot logged = newest.version() == pinned.version() ? newest : stored.at(pinned.version());
        // Gluten plans every scan of a log with the table that was constructed last, and caches by the newest version.
        boolean redefined = newest.metadata().createdAt() != pinned.metadata().createdAt()
                || !newest.definition().shape().equals(definition.shape())
                || !newest.definition().transformSpecs().equals(definition.transformSpecs());
        return when(read.portion() != null || !logged.parts().equals(pinned.parts()), "only some of its parts are read")
                .or(() -> when(redefined, "its columns or layout have changed since the version that is read"))
                .or(() -> when(
                        stored.metastore().commits().head(stored.id()).publishedVersion() < pinned.version(),
                        "the version that is read is not in its log yet"));
    }

    private boolean hasEmptyPartitionValue(Part part) {
        return IntStream.range(0, definition.partitioning().size())
                .anyMatch(level -> definition.partitioning().get(level) instanceof PartitionField.ByValue
                        && "".equals(part.group().partition().get(level)));
    }

    private boolean wasCreatedIn(String root) {
        return stored.metastore()
                .tables()
                .findById(stored.id())
                .filter(found -> new Path(found.descriptor().location())
                        .toUri()
                        .getPath()
                        .equals(root))
                .isPresent();
    }

    private static boolean isPlain(String path) {
        return PLAIN_PATH.matcher(path).matches();
    }

    private static Optional<String> when(boolean holds, String obstacle) {
        return holds ? Optional.of(obstacle) : Optional.empty();
    }
}
