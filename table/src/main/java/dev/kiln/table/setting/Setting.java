package dev.kiln.table.setting;

import static java.util.Objects.requireNonNull;

import dev.kiln.error.ErrorCode;
import java.util.Optional;
import org.apache.spark.SparkConf;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.internal.SQLConf;
import org.jspecify.annotations.Nullable;

/**
 * One of Kiln's Spark settings. A bad value is refused where it is read, so that it does not stop the statement that would
 * correct it.
 *
 * @param byDefault null if the reader decides what its absence means
 * @param help Markdown for the manual, without a full stop at its end
 */
public record Setting<T>(
        String key, ValueType<T> type, @Nullable String byDefault, String help) {
    /** In the active session, or in the task that it has started. */
    public T get() {
        return in(SQLConf.get());
    }

    public T in(SparkSession spark) {
        return in(spark.sessionState().conf());
    }

    public T in(SQLConf conf) {
        return givenIn(conf).orElseGet(() -> parse(requireNonNull(byDefault, key)));
    }

    public T in(SparkConf conf) {
        return givenIn(conf).orElseGet(() -> parse(requireNonNull(byDefault, key)));
    }

    /** Empty if it has not been set, whatever its default. */
    public Optional<T> givenIn(SQLConf conf) {
        return conf.contains(key) ? Optional.of(parse(conf.getConfString(key))) : Optional.empty();
    }

    public Optional<T> givenIn(SparkConf conf) {
        return conf.contains(key) ? Optional.of(parse(conf.get(key))) : Optional.empty();
    }

    /** As the user has spelt it, for a message. */
    public String textIn(SparkSession spark) {
        return spark.conf().get(key, requireNonNull(byDefault, key));
    }

    /** For a setting that is read where an error would reach nobody. */
    public void requireValid() {
        givenIn(SQLConf.get());
    }

    /** Throws if the text is not a value that it can have. */
    public T parse(String text) {
        return type.parser()
                .apply(text)
                .orElseThrow(
                        () -> ErrorCode.INVALID_SETTING.error(key + " cannot be '" + text + "'. " + type.advice()));
    }
}
