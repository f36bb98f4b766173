package dev.kiln.table.store;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.kiln.compat.ScalaInterop;
import dev.kiln.error.ErrorCode;
import dev.kiln.metadata.store.Metastore;
import dev.kiln.metadata.store.TableEntry;
import dev.kiln.table.files.Location;
import dev.kiln.table.log.LogFiles;
import dev.kiln.table.log.Snapshot;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.hadoop.conf.Configuration;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;

/** A directory of tables and the one metastore that governs it. */
public final class Warehouse implements AutoCloseable {
    /** The file that a backup has in place of a {@link WarehouseMarker}. */
    public static final String BACKUP_MARKER = "backup.json";

    static final String TABLES = "tables";
    private static final int CACHED_TABLES = 256;
    private static final Pattern TABLE_ID = Pattern.compile("[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}");

    private final Location root;
    private final Metastore metastore;
    private final Ownership ownership;
    private final CommitHooks hooks;
    private final Cache<String, StoredTable> recent =
            Caffeine.newBuilder().maximumSize(CACHED_TABLES).build();
    private volatile boolean closed;

    private Warehouse(WarehouseSettings settings, Metastore metastore, CommitHooks hooks) throws IOException {
        this.hooks = hooks;
        this.root = settings.root().reaching(Warehouse::sessionHadoopSettings);
        this.metastore = metastore;
        this.ownership = new Ownership(settings, metastore);
    }

    /** Without a URL, the metastore is a SQLite file in the warehouse. */
    public static Warehouse open(String location, @Nullable String metastoreUrl, Map<String, String> connection) {
        return open(new WarehouseSettings(
                Location.parse(location, Warehouse::sessionHadoopSettings), metastoreUrl, connection));
    }

    /** Opens a warehouse for work that writes no rows, such as a backup. */
    public static Warehouse open(WarehouseSettings settings) {
        return open(settings, CommitHooks.NONE);
    }

    public static Warehouse open(WarehouseSettings settings, CommitHooks hooks) {
        return open(settings, hooks, true);
    }

    /** Opens a warehouse with a metastore that need not be its own yet. {@link #takeOver} makes it so. */
    public static Warehouse openToRepair(WarehouseSettings settings) {
        return open(settings, CommitHooks.NONE, false);
    }

    /** Those of the current Spark session, or without one Hadoop's own. */
    public static Configuration sessionHadoopSettings() {
        return ScalaInterop.optional(SparkSession.getActiveSession())
                .or(() -> ScalaInterop.optional(SparkSession.getDefaultSession()))
                .map(spark -> spark.sessionState().newHadoopConf())
                .orElseGet(Configuration::new);
    }

    private static Warehouse open(WarehouseSettings settings, CommitHooks hooks, boolean forUse) {
        Location root = settings.root();
        try {
            // A newer warehouse is refused before anything is made in it, or its metastore is migrated.
            if (WarehouseMarker.in(root).isEmpty()
                    && root.resolve(BACKUP_MARKER).exists()) {
                throw ErrorCode.WRONG_WAREHOUSE.error(root + " is a backup, which cannot be used as a warehouse."
                        + " Name another directory, and fill it with kiln restore.");
            }
            if (root.isLocal()) {
                Files.createDirectories(root.resolve(TABLES).local());
            }
            Metastore metastore =
                    new Reserve(root).spendIfFull(() -> Metastore.open(settings.jdbcUrl(), settings.connection()));
            try {
                Warehouse warehouse = new Warehouse(settings, metastore, hooks);
                if (forUse) {
                    warehouse.ownership.require();
                    warehouse.enterService();
                }
                return warehouse;
            } catch (IOException | RuntimeException e) {
                metastore.close();
                throw e;
            }
        } catch (IOException | IllegalArgumentException e) {
            String advice = root.isLocal()
                    ? "Name a directory that you can write to."
                    : "Check its address, and the spark.hadoop settings and credentials for it.";
            throw ErrorCode.STORAGE_FAILED.error("Cannot open the warehouse " + root + ": " + e + ". " + advice, e);
        }
    }

    /** Makes the metastore the warehouse's own, at the end of a recovery or a restore. */
    public void takeOver() throws IOException {
        enterService();
        ownership.take();
    }

    public Ownership ownership() {
        return ownership;
    }

    public NameFiles nameFiles() {
        return new NameFiles(root);
    }

    public Metastore metastore() {
        return metastore;
    }

    public Location root() {
        return root;
    }

    public Reserve reserve() {
        return new Reserve(root);
    }

    /** The ids that have a directory, whether or not the metastore knows them. */
    public List<String> tableDirectories() {
        return tableDirectories(root);
    }

    /**
     * The ids that have commits and that the metastore does not know. It is asked on both sides of the look at the
     * logs, since a table may be made or vacuumed meanwhile.
     */
    public List<String> lostTables() {
        List<String> unknown = new ArrayList<>(tableDirectories());
        unknown.removeAll(knownTables());
        unknown.removeIf(id -> new LogFiles(tableRoot(root, id)).lastCommit() < 0);
        unknown.removeAll(knownTables());
        return List.copyOf(unknown);
    }

    private Set<String> knownTables() {
        return metastore.tables().all().stream().map(TableEntry::id).collect(Collectors.toSet());
    }

    public static List<String> tableDirectories(Location root) {
        return TableFiles.entries(root.resolve(TABLES)).stream()
                .map(entry -> entry.location().name())
                .filter(name -> TABLE_ID.matcher(name).matches())
                .sorted()
                .toList();
    }

    /** The table with this id, which need not have been created yet. Its directory follows from the id alone. */
    public StoredTable table(String id) {
        return recent.get(id, key -> new StoredTable(key, tableRoot(root, key), this));
    }

    /** The table with this id at its newest version. */
    public PinnedTable pin(String id) {
        StoredTable stored = table(id);
        Snapshot newest = stored.newest();
        return new PinnedTable(
                metastore.tables().findById(id).orElseThrow().descriptor().tableName(), stored, newest);
    }

    /** Whether it has been closed, or its local directory removed. */
    public boolean isGone() {
        Location marker = root.resolve(WarehouseMarker.FILE);
        return closed || (marker.isLocal() && !Files.exists(marker.local()));
    }

    public boolean isClosed() {
        return closed;
    }

    CommitHooks hooks() {
        return hooks;
    }

    @Override
    public void close() {
        closed = true;
        metastore.close();
    }

    public static Location tableRoot(Location warehouse, String id) {
        return warehouse.resolve(TABLES).resolve(id);
    }

    private void enterService() {
        metastore.names().publishTo(nameFiles()::publish);
        reserve().fill();
    }
}
