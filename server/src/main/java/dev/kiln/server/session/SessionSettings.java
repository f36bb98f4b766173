package dev.kiln.server.session;

import dev.kiln.catalog.SharedWarehouses;
import dev.kiln.error.ErrorCode;
import dev.kiln.metadata.store.Metastore;
import dev.kiln.table.files.Location;
import dev.kiln.table.runtime.BackgroundTasks;
import dev.kiln.table.setting.KilnSettings;
import dev.kiln.table.store.WarehouseSettings;
import dev.kiln.views.definition.VisibleProjects;
import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.ZoneId;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.spark.SparkConf;
import org.apache.spark.deploy.SparkHadoopUtil;
import org.apache.spark.sql.catalyst.util.DateTimeUtils;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;

/** The Spark settings that a session starts with. */
public final class SessionSettings {
    public static final String CATALOG = "INTERNAL_CATALOG";
    public static final String MASTER = "spark.master";
    static final String LOOPBACK = "127.0.0.1";
    static final String JARS = "spark.jars";

    private static final int SPARE_SLOTS = 2;
    private static final String CATALOG_CLASS = "dev.kiln.catalog.InternalCatalog";
    private static final String EXTENSION_CLASS = "dev.kiln.KilnExtensions";
    private static final String EXTENSIONS = "spark.sql.extensions";

    private final Home home;
    private final Map<String, String> chosen;
    private final Map<String, String> values;
    private final List<String> otherExtensions;

    private SessionSettings(Home home, Map<String, String> chosen) {
        this.home = home;
        this.chosen = Map.copyOf(chosen);
        values = new TreeMap<>(catalogDefaults(home));
        values.putAll(
                Map.of(MASTER, "local[*]", "spark.app.name", "Kiln", "spark.sql.datetime.java8API.enabled", "true"));
        if (!isSubmitted()) {
            values.putAll(commandLineDefaults(home));
        }
        if (isLocal(chosen)) {
            values.putAll(localDefaults());
        }
        values.putAll(chosen);
        otherExtensions = Arrays.stream(chosen.getOrDefault(EXTENSIONS, "").split(","))
                .map(String::strip)
                .filter(name -> !name.isEmpty() && !name.equals(EXTENSION_CLASS))
                .toList();
        values.put(
                EXTENSIONS,
                String.join(
                        ",",
                        Stream.concat(otherExtensions.stream(), Stream.of(EXTENSION_CLASS))
                                .toList()));
    }

    /**
     * Later sources win: Kiln's defaults, the home's {@code spark-defaults.conf}, system properties (which is how
     * {@code spark-submit} passes its settings), and those given on the command line.
     */
    public static SessionSettings of(Home home, Map<String, String> given) {
        Map<String, String> chosen = new TreeMap<>(read(home.sparkDefaults()));
        System.getProperties().stringPropertyNames().stream()
                .filter(key -> key.startsWith("spark."))
                .forEach(key -> chosen.put(key, System.getProperty(key)));
        chosen.putAll(given);
        return new SessionSettings(home, chosen);
    }

    /**
     * With the defaults of a server, whose queries must get past its loads. A load divides its work by the cores, so the spare
     * slots stay free; where it has more tasks, the fair scheduler gives a query the next slot.
     */
    public SessionSettings forServer() {
        Map<String, String> settings = new TreeMap<>(chosen);
        settings.putIfAbsent("spark.scheduler.mode", "FAIR");
        // A session sees no view until it is given a user's.
        settings.put(KilnSettings.VISIBLE_PROJECTS.key(), VisibleProjects.NONE.toSetting());
        if (!settings.containsKey(MASTER)) {
            int cores = Runtime.getRuntime().availableProcessors();
            settings.put(MASTER, "local[" + (cores + SPARE_SLOTS) + "]");
            settings.putIfAbsent("spark.default.parallelism", String.valueOf(cores));
        }
        if (settings.getOrDefault(MASTER, "").matches("local(\\[.*])?")) {
            settings.merge(BackgroundTasks.PLUGINS, BackgroundTasks.class.getName(), (given, own) -> given + "," + own);
        }
        return new SessionSettings(home, settings);
    }

    /** Opens the catalog's metastore without starting Spark. */
    public Metastore metastore() {
        return SharedWarehouses.open(warehouse()).metastore();
    }

    public WarehouseSettings warehouse() {
        String prefix = "spark.sql.catalog." + CATALOG + ".";
        WarehouseSettings given = WarehouseSettings.of(
                CATALOG,
                new CaseInsensitiveStringMap(values.keySet().stream()
                        .filter(key -> key.startsWith(prefix))
                        .collect(Collectors.toMap(key -> key.substring(prefix.length()), values::get))),
                this::hadoopSettings);
        return new WarehouseSettings(
                given.root().reaching(this::hadoopSettings), given.metastoreUrl(), given.connection());
    }

    /** The zone in which a session would read dates and times. */
    public ZoneId zone() {
        String named = values.get("spark.sql.session.timeZone");
        return named == null ? ZoneId.systemDefault() : DateTimeUtils.getZoneId(named);
    }

    /** A local path or a URL, reached with the session's settings for file systems. */
    public Location locate(String location) {
        return Location.parse(location, this::hadoopSettings);
    }

    public SparkConf sparkConf() {
        SparkConf conf = new SparkConf(false);
        values.forEach(conf::set);
        return conf;
    }

    /** As a session would have them: a session that starts later finds the warehouse open, and goes on with these. */
    private Configuration hadoopSettings() {
        Configuration hadoop = SparkHadoopUtil.get().newConfiguration(sparkConf());
        values.forEach(hadoop::set);
        return hadoop;
    }

    /** Whether {@code spark-submit} started this process, which then keeps to Spark's own defaults. */
    public static boolean isSubmitted() {
        return System.getProperty("spark.submit.deployMode") != null;
    }

    /** The catalog, the extensions and what the user has chosen, without the command line's other defaults. */
    Map<String, String> forStockSpark() {
        Map<String, String> settings = new TreeMap<>(catalogDefaults(home));
        settings.putAll(chosen);
        settings.put(EXTENSIONS, Objects.requireNonNull(values.get(EXTENSIONS)));
        return settings;
    }

    Map<String, String> values() {
        return Collections.unmodifiableMap(values);
    }

    List<String> otherExtensions() {
        return otherExtensions;
    }

    boolean isLocal() {
        return isLocal(values);
    }

    private static boolean isLocal(Map<String, String> settings) {
        return settings.getOrDefault(MASTER, "local").matches("local(\\[.*])?");
    }

    private static Map<String, String> catalogDefaults(Home home) {
        String catalog = "spark.sql.catalog." + CATALOG;
        return Map.of(
                catalog,
                CATALOG_CLASS,
                catalog + ".warehouse",
                home.warehouse().toString(),
                "spark.sql.defaultCatalog",
                CATALOG);
    }

    private static Map<String, String> commandLineDefaults(Home home) {
        return Map.of(
                "spark.ui.enabled", "false",
                "spark.ui.showConsoleProgress", "false",
                "spark.sql.warehouse.dir", home.sparkWarehouse().toString());
    }

    private static Map<String, String> localDefaults() {
        int cores = Runtime.getRuntime().availableProcessors();
        return Map.ofEntries(
                Map.entry("spark.driver.host", LOOPBACK),
                Map.entry("spark.driver.bindAddress", LOOPBACK),
                Map.entry("spark.sql.shuffle.partitions", String.valueOf(4 * cores)),
                // Heartbeats carry the row counts of running tasks to the progress bar.
                Map.entry("spark.executor.heartbeatInterval", "1s"),
                // A task that runs out of memory would otherwise end the process without a word.
                Map.entry("spark.executor.killOnFatalError.depth", "0"));
    }

    private static Map<String, String> read(Path file) {
        if (!Files.exists(file)) {
            return Map.of();
        }
        Properties properties = new Properties();
        try {
            properties.load(new StringReader(Files.readString(file).replaceFirst("^\uFEFF", "")));
        } catch (IOException | IllegalArgumentException e) {
            throw ErrorCode.INVALID_SETTING.error(
                    "Cannot read %s (%s). It must be UTF-8 text with a key and a value on each line."
                            .formatted(file, e),
                    e);
        }
        Map<String, String> settings = new TreeMap<>();
        for (String key : properties.stringPropertyNames()) {
            settings.put(key, properties.getProperty(key).strip());
        }
        return settings;
    }
}
