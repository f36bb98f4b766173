package dev.kiln.server.guard;

import dev.kiln.compat.ScalaInterop;
import dev.kiln.server.access.Refusal;
import dev.kiln.table.setting.KilnSettings;
import dev.kiln.table.setting.Setting;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.command.ResetCommand;
import org.apache.spark.sql.execution.command.SetCommand;
import org.apache.spark.sql.types.StructType;
import scala.Tuple2;

/** {@code SET} and {@code RESET}, of the settings that bear only on the session's own results. */
public record SafeSettings(SparkSession spark) {
    private static final StructType SHOWN = StructType.fromDDL("key string, value string");

    private static final List<Setting<?>> OF_KILN = List.of(
            KilnSettings.OFFLOAD_ENABLED,
            KilnSettings.OFFLOAD_MODE,
            KilnSettings.RESULT_CACHE_ENABLED,
            KilnSettings.REWRITE_ENABLED,
            KilnSettings.QUERY_TIMEOUT,
            KilnSettings.REQUEST_ID,
            KilnSettings.ALTER_REWRITES_ROWS,
            KilnSettings.LOCK_TIMEOUT);

    private static final List<String> KEYS = Stream.concat(
                    OF_KILN.stream().map(Setting::key),
                    Stream.of(
                            "spark.sql.session.timeZone",
                            "spark.sql.ansi.enabled",
                            "spark.sql.storeAssignmentPolicy",
                            "spark.sql.sources.partitionOverwriteMode",
                            "spark.sql.timestampType",
                            "spark.sql.legacy.timeParserPolicy",
                            "spark.sql.mapKeyDedupPolicy"))
            .sorted()
            .toList();

    /** A value that is refused leaves the setting as it was. */
    public void set(String key, String value) {
        requireSafe(key);
        OF_KILN.stream().filter(setting -> setting.key().equals(key)).forEach(setting -> setting.parse(value));
        spark.conf().set(key, value);
    }

    LogicalPlan run(SetCommand command) {
        Optional<String> key =
                ScalaInterop.optional(command.kv()).map(Tuple2::_1).filter(given -> !given.equals("-v"));
        key.ifPresent(given -> ScalaInterop.optional(command.kv().get()._2())
                .ifPresentOrElse(value -> set(given, value), () -> requireSafe(given)));
        return QueryGuard.localRows(
                SHOWN,
                key.map(List::of).orElse(KEYS).stream()
                        .map(shown -> RowFactory.create(shown, valueOf(shown)))
                        .toList());
    }

    /** Goes back to what the server was started with. */
    LogicalPlan run(ResetCommand command) {
        Optional<String> key = ScalaInterop.optional(command.config());
        key.ifPresent(SafeSettings::requireSafe);
        for (String reset : key.map(List::of).orElse(KEYS)) {
            spark.conf().unset(reset);
            ScalaInterop.optional(spark.sparkContext().getConf().getOption(reset))
                    .filter(value -> !reset.equals(KilnSettings.QUERY_TIMEOUT.key()))
                    .ifPresent(value -> spark.conf().set(reset, value));
        }
        return QueryGuard.localRows(new StructType(), List.of());
    }

    private String valueOf(String key) {
        return ScalaInterop.optional(spark.conf().getOption(key))
                .or(() -> OF_KILN.stream()
                        .filter(setting -> setting.key().equals(key))
                        .flatMap(setting -> Stream.ofNullable(setting.byDefault()))
                        .findFirst())
                .orElse("<undefined>");
    }

    private static void requireSafe(String key) {
        if (!KEYS.contains(key)) {
            throw Refusal.Reason.FORBIDDEN.because("A session of the server cannot see or change the setting " + key
                    + ". SET alone lists those that it can; the others are given when the server starts.");
        }
    }
}
