package dev.kiln.views.definition;

import static java.util.Objects.requireNonNull;

import dev.kiln.compat.ChangedDefault;
import dev.kiln.compat.Frames;
import dev.kiln.compat.ScalaInterop;
import dev.kiln.compat.SparkLine;
import dev.kiln.table.setting.KilnSettings;
import java.time.ZoneId;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.spark.SparkContext;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.util.DateTimeUtils;
import org.apache.spark.sql.internal.SQLConf;
import org.jspecify.annotations.Nullable;

/**
 * The settings that can change a query's result, which a view keeps for life. One that is not named has the value with which
 * Spark behaves as 3.5 does by default, whichever Spark reads it.
 */
public final class ViewSettings {
    private static final Pattern KEPT = Pattern.compile(
            "spark\\.sql\\.(session\\.timeZone|caseSensitive|timestampType|mapKeyDedupPolicy|groupByOrdinal|groupByAliases|orderByOrdinal"
                    + "|charAsVarchar|preserveCharVarcharTypeInfo|readSideCharPadding|columnNameOfCorruptRecord"
                    + "|(ansi|legacy|parser|function|decimalOperations|lateralColumnAlias|json|jsonGenerator|csv|icu|collation)\\..+)");

    private ViewSettings() {}

    public static Map<String, String> of(SparkSession spark) {
        return of(spark.sessionState().conf());
    }

    /** Whether the current session has a view's settings. The time zone aside, which each expression carries itself. */
    static boolean areInForce(Map<String, String> settings) {
        Map<String, String> current = of(SQLConf.get());
        current.computeIfPresent(SQLConf.SESSION_LOCAL_TIMEZONE().key(), (key, zone) -> settings.get(key));
        return current.equals(settings);
    }

    private static Map<String, String> of(SQLConf conf) {
        Map<String, String> kept = new TreeMap<>(ScalaInterop.asJava(conf.getAllConfs()));
        kept.keySet().removeIf(key -> !KEPT.matcher(key).matches());
        // Their defaults differ between machines.
        kept.put(SQLConf.SESSION_LOCAL_TIMEZONE().key(), conf.sessionLocalTimeZone());
        kept.put(SQLConf.ANSI_ENABLED().key(), Boolean.toString(conf.ansiEnabled()));
        kept.putIfAbsent(OtherLine.MADE_ON_4, Boolean.toString(SparkLine.isAtLeast4()));
        kept.remove(OtherLine.MADE_ON_4, "false");
        for (ChangedDefault setting : ChangedDefault.ALL) {
            kept.put(setting.key(), setting.valueIn(conf));
            kept.remove(setting.key(), setting.oldValue());
        }
        return kept;
    }

    /** Runs work in a copy of the active session that has a view's settings, and in which no query is answered from a view. */
    public static <T> T applying(Map<String, String> kept, Function<SparkSession, T> work) {
        Map<String, String> settings = spelledOut(kept);
        SparkSession session = Frames.copyOf(SparkSession.active());
        SQLConf conf = session.sessionState().conf();
        of(session).keySet().forEach(conf::unsetConf);
        settings.forEach(conf::setConfString);
        conf.setConfString(KilnSettings.REWRITE_ENABLED.key(), "false");
        // Tasks take their settings from the thread, where a writer's statement has put its own.
        SparkContext context = session.sparkContext();
        Map<String, @Nullable String> outer = new HashMap<>();
        Stream.concat(
                        settings.keySet().stream(),
                        context.getLocalProperties().stringPropertyNames().stream()
                                .filter(KEPT.asMatchPredicate()))
                .forEach(key -> outer.put(key, context.getLocalProperty(key)));
        outer.keySet().forEach(key -> context.setLocalProperty(key, settings.get(key)));
        try {
            // A rule that reads another view may be running under the settings of its own query.
            return session.withActive(() -> SQLConf.withExistingConf(conf, () -> work.apply(session)));
        } finally {
            outer.forEach(context::setLocalProperty);
        }
    }

    /** Has a view's settings in force for work that only parses and analyses, which needs no session of its own. */
    static <T> T inAnalysis(Map<String, String> kept, Supplier<T> work) {
        SQLConf conf = SQLConf.get().clone();
        of(conf).keySet().forEach(conf::unsetConf);
        spelledOut(kept).forEach(conf::setConfString);
        return SQLConf.withExistingConf(conf, work::get);
    }

    /** What to set in a session that has this Spark's defaults. */
    public static Map<String, String> spelledOut(Map<String, String> kept) {
        Map<String, String> settings = new HashMap<>(kept);
        settings.putIfAbsent(OtherLine.MADE_ON_4, "false");
        ChangedDefault.ALL.stream()
                .filter(ChangedDefault::isSupported)
                .forEach(setting -> settings.putIfAbsent(setting.key(), setting.oldValue()));
        return settings;
    }

    public static ZoneId zone(Map<String, String> settings) {
        return DateTimeUtils.getZoneId(
                requireNonNull(settings.get(SQLConf.SESSION_LOCAL_TIMEZONE().key())));
    }
}
