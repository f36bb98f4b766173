package dev.kiln.loader.load;

import dev.kiln.bridge.ClickHouseTableV2;
import dev.kiln.bridge.scan.Reading;
import dev.kiln.bridge.scan.TableRead;
import dev.kiln.compat.CommandNodes;
import dev.kiln.compat.Frames;
import dev.kiln.compat.SparkTypes;
import dev.kiln.error.ErrorCode;
import dev.kiln.metadata.Names;
import dev.kiln.metadata.TableName;
import dev.kiln.sources.SourceReader;
import dev.kiln.sources.SourceRows;
import dev.kiln.sources.SourceSpec;
import dev.kiln.sources.change.Destination;
import dev.kiln.sources.convert.Typing;
import dev.kiln.sources.region.LoadedRanges;
import dev.kiln.sources.region.Region;
import dev.kiln.sources.region.Selection;
import dev.kiln.sources.region.TimeAxis;
import dev.kiln.table.definition.Alteration;
import dev.kiln.table.definition.ColumnDefaults;
import dev.kiln.table.definition.OnSchemaChange;
import dev.kiln.table.definition.SourceFormat;
import dev.kiln.table.definition.TableColumn;
import dev.kiln.table.definition.TableDefinition;
import dev.kiln.table.definition.TableProperty;
import dev.kiln.table.log.Json;
import dev.kiln.table.log.Part;
import dev.kiln.table.log.Snapshot;
import dev.kiln.table.store.Change;
import dev.kiln.table.store.PinnedTable;
import dev.kiln.table.store.Request;
import dev.kiln.table.store.StoredTable;
import dev.kiln.table.store.Transaction;
import java.time.ZoneId;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.util.DateTimeUtils;
import org.apache.spark.sql.connector.catalog.TableChange;
import org.apache.spark.sql.types.DataTypes;
import org.jspecify.annotations.Nullable;

/** A request bound to a table's definition: what to read, and what a commit of it must say. */
final class LoadPlan {
    private final SparkSession spark;
    private final LoadSpec request;
    private final TableName name;
    private final TableDefinition definition;
    private final SourceSpec source;
    private final ZoneId zone;
    private final LoadMode mode;
    private final Optional<Selection> replaced;
    private final Region region;
    private final Optional<TimeAxis> axis;
    private final Optional<Request> repeatable;

    LoadPlan(SparkSession spark, LoadSpec request, TableName name, TableDefinition definition) {
        this(spark, request, name, definition, request.mode(), Optional.of(request.selection()));
    }

    private LoadPlan(
            SparkSession spark,
            LoadSpec request,
            TableName name,
            TableDefinition definition,
            LoadMode asked,
            Optional<Selection> replaced) {
        this.spark = spark;
        this.request = request;
        this.name = name;
        this.definition = definition;
        this.source = request.files()
                .map(files -> files.source().forTable(definition.properties()))
                .or(() -> SourceSpec.in(definition.properties()))
                .orElseThrow(() -> ErrorCode.INVALID_SOURCE.error("The table has no source. Name one with ALTER TABLE "
                        + name + " SET TBLPROPERTIES (source = '...')."));
        this.zone = zoneOf(spark);
        this.mode = asked == LoadMode.USUAL && source.isStream() ? LoadMode.INCREMENTAL : asked;
        requireModeFitsSource();
        this.replaced = replaced.filter(selection -> mode != LoadMode.INCREMENTAL && !request.appends());
        this.region = Region.of(this.replaced.orElseGet(Selection.Everything::new), definition, zone);
        this.axis = TimeAxis.of(definition, zone);
        axis.filter(found -> found.key().equals(region.scope().axis()))
                .ifPresent(found -> requireDates(region.scope().labels().stream()));
        this.repeatable = request.requestId().map(id -> new Request(id, fingerprint()));
    }

    static ZoneId zoneOf(SparkSession spark) {
        return DateTimeUtils.getZoneId(spark.sessionState().conf().sessionLocalTimeZone());
    }

    TableDefinition definition() {
        return definition;
    }

    Region region() {
        return region;
    }

    SourceSpec source() {
        return source;
    }

    ZoneId zone() {
        return zone;
    }

    LoadMode mode() {
        return mode;
    }

    OptionalLong maxRows() {
        return request.maxRows();
    }

    /** Whether it removes no rows. */
    boolean appends() {
        return replaced.isEmpty();
    }

    boolean replacesAll() {
        return !appends() && region.isEverything();
    }

    /** Whether it replaces the whole table from its source only because nothing else was asked. */
    boolean isBare() {
        return mode == LoadMode.USUAL && replacesAll() && request.files().isEmpty();
    }

    /** Whether the files that it was given may be among those of the table's source. */
    boolean importsFromSource() {
        return SourceSpec.in(definition.properties())
                .filter(SourceSpec::isFiles)
                .filter(own -> mayHold(own.location(), source.location()) || mayHold(source.location(), own.location()))
                .isPresent();
    }

    /** By paths alone, since one file system may have several names. */
    private static boolean mayHold(String outer, String inner) {
        return fixedStartOf(inner).startsWith(fixedStartOf(outer));
    }

    /** What the path of every file at a location starts with. */
    private static String fixedStartOf(String location) {
        String path = new Path(location).toUri().getPath();
        return StringUtils.appendIfMissing(path, "/").split("[*?\\[{]", -1)[0];
    }

    /** The first result of this request, if the snapshot has it. */
    Optional<LoadOutcome> replayIn(Snapshot snapshot) {
        return repeatable.flatMap(found -> found.outcomeIn(snapshot, name)).map(LoadOutcome::replaying);
    }

    /** Holds the source open for the work. If it is {@code traced}, errors in text name their lines. */
    <T> T reading(Snapshot snapshot, StoredTable table, boolean traced, Function<Intake, T> work) {
        SourceReader reader = new SourceReader(
                spark,
                source,
                new Typing(
                        definition.schema(),
                        source.query().isPresent(),
                        TableProperty.ON_SCHEMA_CHANGE.valueIn(definition.properties()),
                        SourceColumns.knownIn(snapshot),
                        traced),
                new Destination(
                        table.id(),
                        definition,
                        () -> Frames.of(
                                spark,
                                ClickHouseTableV2.relationOf(TableRead.of(new PinnedTable(name, table, snapshot)))),
                        request.dryRun()));
        try (reader) {
            return work.apply(requireOtherSource(Intake.of(this, reader, snapshot, table), snapshot));
        }
    }

    private static Intake requireOtherSource(Intake intake, Snapshot snapshot) {
        Optional<SourceRows> rows = intake.rows();
        if (rows.isPresent() && rows.get().reads(snapshot.metadata().tableId())) {
            throw ErrorCode.INVALID_SOURCE.error(
                    "A table cannot be its own source. Name another in the property source, or"
                            + " use INSERT OVERWRITE to rewrite a table from itself.");
        }
        return intake;
    }

    /** The same request, replacing only these rows, or none. */
    LoadPlan replacing(Optional<Selection> selection) {
        return new LoadPlan(spark, request, name, definition, mode, selection);
    }

    /** The same request, once it is known what {@link LoadMode#AS_BEFORE} comes to. */
    LoadPlan inMode(LoadMode found) {
        return new LoadPlan(spark, request, name, definition, found, replaced);
    }

    /** The same request for a later definition of the table. */
    LoadPlan under(TableDefinition later) {
        return later.equals(definition) ? this : new LoadPlan(spark, request, name, later, mode, replaced);
    }

    LoadPlan knowingInferred(Snapshot snapshot) {
        return source.isText() ? under(SourceColumns.withInferred(name, definition, snapshot)) : this;
    }

    /** The plan for a table that has the columns that {@code onSchemaChange} takes from the source. */
    LoadPlan widenedFor(SourceRows rows, Snapshot snapshot) {
        List<String> gained = SourceColumns.toAdd(rows.columnNames(), snapshot);
        if (gained.isEmpty()) {
            return this;
        }
        List<TableChange> additions = Arrays.stream(rows.typesOf(gained).fields())
                .map(field -> TableChange.addColumn(
                        new String[] {field.name()}, field.dataType().asNullable()))
                .toList();
        return under(Alteration.apply(name, definition, additions, true));
    }

    /** The source's rows in the region, with the table's columns. */
    Dataset<Row> select(SourceRows rows, LoadListener listener) {
        listener.reading(region.isEverything() ? rows::expectedRows : OptionalLong::empty);
        requireNoDefaultByChance(rows);
        Dataset<Row> selected = rows.select(definition.columns(), region.condition());
        return rows.latestAmong(selected, definition, this::rowsThatStay);
    }

    /** A file that lacks a column would get its default when it is loaded alone, and NULL beside one that has it. */
    private void requireNoDefaultByChance(SourceRows rows) {
        boolean mayDiffer = definition.value(TableProperty.ON_SCHEMA_CHANGE) == OnSchemaChange.ADD
                || !source.format().equals(Optional.of(SourceFormat.CSV));
        if (!source.isFiles() || !mayDiffer || source.query().isPresent()) {
            return;
        }
        List<String> present = rows.columnNames().stream().map(Names::key).toList();
        for (TableColumn column : definition.columns()) {
            if (!present.contains(Names.key(column.name()))
                    && ColumnDefaults.sqlOf(column.field()).isPresent()) {
                throw ErrorCode.SOURCE_SCHEMA_MISMATCH.error(
                        "The source has no column " + column.name()
                                + ", and a load gives no default to files that may differ in their columns. List the source's columns in a sourceQuery, which leaves the others to their defaults.");
            }
        }
    }

    private Optional<Dataset<Row>> rowsThatStay() {
        return appends() && request.table().pin().snapshot().rows() > 0 ? Optional.of(storedRows()) : Optional.empty();
    }

    /** The table's rows as they are now, with those that later versions hide. */
    Dataset<Row> storedRows() {
        return Frames.of(
                spark, ClickHouseTableV2.relationOf(TableRead.of(request.table().pin(), Reading.STORED)));
    }

    /** Counts the rows, making every check that writing them would. */
    long rehearse(Dataset<Row> rows) {
        axis.filter(found -> !SparkTypes.isDatetime(found.field().column().type()))
                .map(found -> rows.col(found.field().column().quotedName()).cast(DataTypes.StringType))
                .ifPresent(column ->
                        requireDates(rows.select(column).distinct().as(Encoders.STRING()).collectAsList().stream()));
        LogicalPlan checked = CommandNodes.castForInsert(
                name.toString(),
                definition.schema(),
                false,
                Frames.planOf(rows),
                spark.sessionState().conf());
        return Frames.of(spark, checked).queryExecution().toRdd().count();
    }

    void requireDates(List<Part> written) {
        axis.map(found -> definition.partitioning().indexOf(found.field()))
                .ifPresent(level -> requireDates(
                        written.stream().map(part -> part.group().partition().get(level))));
    }

    void requireNoRowsUnlessTold(Snapshot snapshot) {
        boolean told =
                request.files().stream().noneMatch(files -> files.existingRows() == FileImport.ExistingRows.REFUSE);
        if (!told && snapshot.rows() > 0) {
            throw ErrorCode.ROWS_AT_RISK.error("The table already has " + snapshot.rows()
                    + " rows. Say --append to keep them or --replace to replace them.");
        }
    }

    void requireRowsUnlessAllowed(long rowsAdded, long rowsRemoved) {
        if (rowsAdded == 0 && rowsRemoved > 0 && !request.allowEmpty()) {
            throw ErrorCode.ROWS_AT_RISK.error("The source has no rows for " + region.describe() + ", so the load would"
                    + " only remove " + rowsRemoved + ". If that is meant, pass allow_empty => true (--allow-empty).");
        }
    }

    /** A change that has no rows yet, and these parameters beside its own. */
    Change describe(Map<String, String> further) {
        Map<String, String> parameters = new TreeMap<>(region.parameters());
        parameters.put("source", source.location());
        parameters.put("mode", modeName());
        parameters.putAll(further);
        request.requestId().ifPresent(id -> parameters.put("request_id", id));
        return Change.of("LOAD", parameters);
    }

    /** Adds to a change of rows all the state that must agree with them. */
    Change withState(
            Change rows, List<String> sourceColumns, long rowsRejected, Snapshot base, Transaction transaction) {
        Change described = SourceColumns.record(
                new LoadHabit(base, transaction.table()).recordIn(rows, this),
                mode == LoadMode.INCREMENTAL ? SourceColumns.withKnown(sourceColumns, base) : sourceColumns,
                base);
        Change ranged = LoadedRanges.of(base, zone)
                .filter(ranges -> !appends() || mode == LoadMode.INCREMENTAL)
                .map(ranges ->
                        appends() ? ranges.afterIncrement(described) : ranges.afterLoad(described, region.scope()))
                .orElse(described);
        return repeatable
                .map(found -> found.recordIn(ranged, rowsRejected, base, transaction))
                .orElse(ranged);
    }

    private void requireDates(Stream<@Nullable String> labels) {
        labels.filter(Objects::nonNull).distinct().forEach(axis.orElseThrow()::requireDate);
    }

    private void requireModeFitsSource() {
        if (source.isStream() && !(request.selection() instanceof Selection.Everything)) {
            throw ErrorCode.INVALID_LOAD.error("Its source is a stream, which cannot be read by range or partitions."
                    + " Load incrementally, or with full => true.");
        }
        if (mode == LoadMode.CHANGED && !source.isFiles()) {
            throw ErrorCode.INVALID_LOAD.error(
                    "changed compares files, and its source is not files. Load incrementally, or a range.");
        }
        if (mode == LoadMode.INCREMENTAL
                && !source.isFiles()
                && !source.isStream()
                && source.setting(TableProperty.CURSOR_COLUMN).isEmpty()) {
            throw ErrorCode.INVALID_LOAD.error(
                    "incremental needs a way to tell which of the source's rows are new. Name a column"
                            + " that increases with ALTER TABLE " + name
                            + " SET TBLPROPERTIES (cursorColumn = '...').");
        }
        if (request.maxRows().isPresent() && mode != LoadMode.INCREMENTAL) {
            throw ErrorCode.INVALID_LOAD.error("max_rows limits an incremental load, and this one replaces rows."
                    + " Add incremental => true, or leave it out.");
        }
    }

    private String modeName() {
        if (mode == LoadMode.INCREMENTAL || mode == LoadMode.CHANGED) {
            return mode.toString();
        }
        if (region.isEverything()) {
            return request.appends() ? "append" : "full";
        }
        return request.selection() instanceof Selection.Dates ? "range" : "partitions";
    }

    private String fingerprint() {
        Map<String, String> files =
                request.files().map(found -> found.source().toProperties()).orElse(Map.of());
        Region asked = mode == LoadMode.CHANGED ? Region.of(request.selection(), definition, zone) : region;
        String limit = request.maxRows().isPresent() ? " " + request.maxRows().getAsLong() : "";
        String how = request.mode() == LoadMode.AS_BEFORE ? request.mode().toString() : modeName();
        return Json.of(List.of("LOAD", how + limit, asked.scope().toJson(), request.allowEmpty(), files))
                .toString();
    }
}
