package dev.kiln.bridge;

import dev.kiln.bridge.change.ChangeRules;
import dev.kiln.bridge.change.ExactDelete;
import dev.kiln.bridge.change.PartOperation;
import dev.kiln.bridge.change.RunningChange;
import dev.kiln.bridge.scan.PartColumn;
import dev.kiln.bridge.scan.Reading;
import dev.kiln.bridge.scan.RowColumn;
import dev.kiln.bridge.scan.TableRead;
import dev.kiln.bridge.stream.StreamSink;
import dev.kiln.bridge.write.MergeTreeWriteBuilder;
import dev.kiln.bridge.write.WriteMode;
import dev.kiln.error.ErrorCode;
import dev.kiln.table.condition.Predicates;
import dev.kiln.table.definition.Compatibility;
import dev.kiln.table.definition.StorageFormat;
import dev.kiln.table.definition.TableDefinition;
import dev.kiln.table.log.LogMetadata;
import dev.kiln.table.log.Snapshot;
import dev.kiln.table.store.LinkGuard;
import dev.kiln.table.store.PinnedTable;
import dev.kiln.table.store.Truncation;
import java.util.Arrays;
import java.util.Collections;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.apache.spark.sql.connector.catalog.MetadataColumn;
import org.apache.spark.sql.connector.catalog.SupportsDeleteV2;
import org.apache.spark.sql.connector.catalog.SupportsMetadataColumns;
import org.apache.spark.sql.connector.catalog.SupportsRead;
import org.apache.spark.sql.connector.catalog.SupportsRowLevelOperations;
import org.apache.spark.sql.connector.catalog.SupportsWrite;
import org.apache.spark.sql.connector.catalog.TableCapability;
import org.apache.spark.sql.connector.catalog.TableCatalog;
import org.apache.spark.sql.connector.expressions.Expressions;
import org.apache.spark.sql.connector.expressions.Transform;
import org.apache.spark.sql.connector.expressions.filter.Predicate;
import org.apache.spark.sql.connector.read.ScanBuilder;
import org.apache.spark.sql.connector.write.LogicalWriteInfo;
import org.apache.spark.sql.connector.write.RowLevelOperation;
import org.apache.spark.sql.connector.write.RowLevelOperationBuilder;
import org.apache.spark.sql.connector.write.RowLevelOperationInfo;
import org.apache.spark.sql.connector.write.WriteBuilder;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;
import org.jspecify.annotations.Nullable;
import scala.Option;

/** An internal table: parts of any {@link StorageFormat} under a Delta log. Two are equal when they hold one table at one version. */
public final class ClickHouseTableV2
        implements SupportsRead, SupportsWrite, SupportsDeleteV2, SupportsRowLevelOperations, SupportsMetadataColumns {
    private static final Set<TableCapability> CAPABILITIES = Set.of(
            TableCapability.BATCH_READ,
            TableCapability.BATCH_WRITE,
            TableCapability.STREAMING_WRITE,
            TableCapability.TRUNCATE,
            TableCapability.OVERWRITE_BY_FILTER,
            TableCapability.OVERWRITE_DYNAMIC);

    private final TableRead read;
    private final PinnedTable pinned;
    private final Pinning pinning;

    /** What the columns of a plan over this table mean. */
    private final TableDefinition analysed;

    /** Who moves the table to its newest version for a query. */
    public enum Pinning {
        /** A rule of the session, once for the whole query. */
        PER_QUERY,
        /** Each scan for itself, when it is built. */
        PER_SCAN,
        /** Nobody: a query asked for this version, which can only be read. */
        FIXED,
        /** Nobody: a rewrite has just chosen this version of a view, which is read even if the view is dropped meanwhile. */
        CHOSEN
    }

    public ClickHouseTableV2(PinnedTable pinned, Pinning pinning) {
        this(TableRead.of(pinned), pinning);
    }

    public ClickHouseTableV2(TableRead read, Pinning pinning) {
        this(read, pinning, read.table().definition());
    }

    private ClickHouseTableV2(TableRead read, Pinning pinning, TableDefinition analysed) {
        this.analysed = analysed;
        this.read = read;
        this.pinned = read.table();
        this.pinning = pinning;
    }

    /** A plan that reads just this version. */
    public static DataSourceV2Relation relationOf(PinnedTable table) {
        return relationOf(TableRead.of(table));
    }

    public static DataSourceV2Relation relationOf(TableRead read) {
        return DataSourceV2Relation.create(new ClickHouseTableV2(read, Pinning.FIXED), Option.empty(), Option.empty());
    }

    public TableRead read() {
        return read;
    }

    public PinnedTable pinned() {
        return pinned;
    }

    public boolean isFixed() {
        return pinning == Pinning.FIXED || pinning == Pinning.CHOSEN;
    }

    /** See {@link TableRead#note}. */
    public ClickHouseTableV2 noting(String note) {
        return new ClickHouseTableV2(read.noting(note), pinning, analysed);
    }

    /**
     * The table at a newer version, for reading. Its columns keep the names that they had when the plan was analysed,
     * and a scan that needs one that is gone fails.
     */
    public ClickHouseTableV2 at(Snapshot newest) {
        if (newest.version() == pinned.snapshot().version()) {
            return this;
        }
        LogMetadata metadata = newest.metadata();
        LogMetadata seen =
                metadata.withDefinition(Compatibility.seenFrom(analysed, metadata.definition()), metadata.createdAt());
        return new ClickHouseTableV2(
                read.at(new Snapshot(newest.version(), newest.committedAt(), seen, newest.parts(), newest.state())),
                pinning,
                analysed);
    }

    /** As {@link #at}, and no later commit moves it on. */
    public ClickHouseTableV2 fixedAt(Snapshot snapshot) {
        return new ClickHouseTableV2(at(snapshot).read, Pinning.FIXED, analysed);
    }

    @Override
    public String name() {
        return pinned.name().toString();
    }

    /** Spark 4 takes a cached table for this one, whatever its version, unless this differs. The extension needs no such help. */
    @SuppressWarnings("MissingOverride")
    public @Nullable String id() {
        return pinning == Pinning.PER_SCAN
                ? pinned.stored().id() + "@" + pinned.snapshot().version()
                : null;
    }

    @Override
    @SuppressWarnings("deprecation")
    public StructType schema() {
        return pinned.definition().schema();
    }

    @Override
    public Transform[] partitioning() {
        return Arrays.stream(pinned.definition().transforms())
                .map(ClickHouseTableV2::printable)
                .toArray(Transform[]::new);
    }

    @Override
    public Map<String, String> properties() {
        Map<String, String> properties = new TreeMap<>(pinned.definition().properties());
        properties.put(TableCatalog.PROP_PROVIDER, pinned.definition().format().provider());
        properties.put(TableCatalog.PROP_LOCATION, pinned.stored().root().qualified());
        properties.put(TableCatalog.PROP_IS_MANAGED_LOCATION, "true");
        return Collections.unmodifiableMap(properties);
    }

    @Override
    public Set<TableCapability> capabilities() {
        return read.reading() == Reading.STORED ? Set.of(TableCapability.BATCH_READ) : CAPABILITIES;
    }

    @Override
    public ScanBuilder newScanBuilder(CaseInsensitiveStringMap options) {
        Options.requireNoneToRead(name(), options);
        return OutdatedScanBuilder.of(toRead().read, analysed);
    }

    @Override
    public WriteBuilder newWriteBuilder(LogicalWriteInfo info) {
        requireWritable();
        if (StreamSink.isAskedFor(info)) {
            // A stream keeps the table that it started with, whose columns and layout may have changed since.
            PinnedTable newest = pinned.at(pinned.stored().newest());
            return StreamSink.of(new ClickHouseTableV2(newest, pinning), newest, info);
        }
        Options.requireNoneToWrite(name(), info.options());
        return RunningChange.current()
                .flatMap(change -> change.insertsInto(pinned))
                .orElseGet(() -> new MergeTreeWriteBuilder(pinned, new WriteMode.Append()));
    }

    @Override
    public MetadataColumn[] metadataColumns() {
        return new MetadataColumn[] {RowColumn.of(pinned.definition()), PartColumn.of(pinned.definition())};
    }

    @Override
    public boolean canDeleteWhere(Predicate[] predicates) {
        requireWritable();
        return new Predicates(pinned.definition()).allOf(predicates).isExact();
    }

    @Override
    public void deleteWhere(Predicate[] predicates) {
        requireWritable();
        ExactDelete.run(pinned, predicates);
    }

    @Override
    public RowLevelOperationBuilder newRowLevelOperationBuilder(RowLevelOperationInfo info) {
        requireChangeableBy(info.command());
        return () -> new PartOperation(pinned, info.command());
    }

    public void requireChangeableBy(RowLevelOperation.Command command) {
        requireWritable();
        ChangeRules.requireAllowed(pinned, command);
    }

    @Override
    public boolean truncateTable() {
        requireWritable();
        Truncation.commit(pinned);
        return true;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        // Spark refills a cache of the newest version under its old key, which a fixed version must not match.
        // It compares the columns of two plans by position.
        return other instanceof ClickHouseTableV2 that
                && read.equals(that.read)
                && isFixed() == that.isFixed()
                && analysed.columns().equals(that.analysed.columns());
    }

    @Override
    public int hashCode() {
        return pinned.hashCode();
    }

    @Override
    public String toString() {
        return read.toString();
    }

    private ClickHouseTableV2 toRead() {
        if (pinning == Pinning.CHOSEN) {
            return this;
        }
        if (isFixed()) {
            // A DataFrame or a temporary view may have outlived its version.
            pinned.stored().requireReadable(pinned.snapshot().version());
            return this;
        }
        return RunningChange.current()
                .map(change -> at(change.pin(pinned.stored())))
                .orElseGet(
                        () -> pinning == Pinning.PER_SCAN ? at(pinned.stored().newest()) : this);
    }

    private void requireWritable() {
        LinkGuard.requireOwned(pinned.name(), pinned.definition());
        if (isFixed()) {
            throw ErrorCode.READ_ONLY.error("Version " + pinned.snapshot().version() + " of " + name()
                    + " can only be read. Write to the table itself, or bring the version back with system.restore.");
        }
        if (read.reading() == Reading.STORED) {
            throw ErrorCode.READ_ONLY.error(
                    "The $versions of " + name() + " can only be read. Write to the table itself.");
        }
    }

    /**
     * {@code SHOW CREATE TABLE} prints the columns of a {@code bucket} without their quotes. In upper case the transform
     * means the same, and is printed like any other.
     */
    private static Transform printable(Transform transform) {
        boolean needsQuotes = Arrays.stream(transform.references())
                .anyMatch(column -> column.describe().startsWith("`"));
        return needsQuotes && transform.name().equals("bucket")
                ? Expressions.apply("BUCKET", transform.arguments())
                : transform;
    }
}
