package dev.kiln.bridge.scan;

import dev.kiln.engine.Cancellation;
import dev.kiln.engine.sql.Query;
import dev.kiln.error.KilnException;
import java.io.Serializable;
import java.util.function.Predicate;

/** What a task needs in order to read a {@link Slice} of one of a {@link Fragment}'s inputs. */
public interface InputTable extends Serializable {

    /** What messages call it. */
    String title();

    /** Whether a slice always has the same rows. */
    default boolean isImmutable() {
        return false;
    }

    /** @param isRead tells by its name whether the query uses a column. It is asked only for packed parts */
    Opened open(Slice slice, int threads, Predicate<String> isRead, Cancellation cancellation);

    /** Rows that the engine can read until this is closed. */
    interface Opened extends AutoCloseable {

        Query rows();

        boolean isNamedIn(KilnException failure);

        /** Follows a sign of damage, and puts it in terms of what is stored. */
        KilnException discardAfter(KilnException damage);

        @Override
        void close();
    }
}
