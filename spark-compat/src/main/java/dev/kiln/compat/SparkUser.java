package dev.kiln.compat;

import java.util.function.Supplier;
import org.apache.spark.sql.catalyst.CurrentUserContext;

/** Whom Spark takes for the user: in {@code current_user()}. */
public final class SparkUser {
    private SparkUser() {}

    public static <T> T acting(String user, Supplier<T> work) {
        CurrentUserContext.CURRENT_USER().set(user);
        try {
            return work.get();
        } finally {
            CurrentUserContext.CURRENT_USER().remove();
        }
    }
}
