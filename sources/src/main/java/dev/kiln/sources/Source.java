package dev.kiln.sources;

import dev.kiln.sources.convert.Typing;
import dev.kiln.sources.spelling.SourceForm;
import java.util.Optional;
import java.util.OptionalLong;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/**
 * A kind of place from which rows are loaded. An instance serves one load, on the driver, and stores nothing: the load
 * commits the {@link Position} that it is given with the rows, and only if the table still has the position that was read.
 *
 * <p>The rows of an {@link Extract} may be evaluated more than once, so fix its end before returning it. The load applies
 * {@code sourceQuery}, converts values and acts on {@code onError}. In every method, {@link Typing} has the table's columns.
 */
interface Source extends AutoCloseable {
    /** The rows as they are now, for their columns or a preview. Empty if nothing says what the columns are. */
    Optional<Dataset<Row>> peek(Typing typing);

    /** As {@link #peek}, for a load that neither has a position nor leaves one. */
    default Optional<Dataset<Row>> readAsItStands(Typing typing) {
        return peek(typing);
    }

    /** Everything, for a full load, with the position of its end if later loads can continue from there. */
    Extract readAll(Typing typing);

    /**
     * What is new, with the position of its end. If nothing is, that is the position given.
     *
     * @param position empty for a first load
     * @param maxRows a source that cannot stop at any row stops near it, and always makes progress
     */
    Extract readAfter(Typing typing, Optional<Position> position, OptionalLong maxRows);

    /**
     * The rows from which a load of a range or of partitions picks, with the position that is right afterwards: no later
     * incremental load may add one of them again.
     */
    Extract readAgain(Typing typing, Position position);

    /** The form of text files, with what the last read has settled. */
    default SourceForm form() {
        return SourceForm.NONE;
    }

    /** A stored position is used only while this stays the same. It is shown to users, so it has no secret. */
    String identity();

    /**
     * Whether a first incremental load may go into a table that has so many rows, or a position in another source. Leave is
     * given for one count, so that it lapses and cannot later add the whole source again.
     */
    default boolean mayStartBesideRows(long rows) {
        return false;
    }

    /** Frees what keeps the rows that were read fixed, such as a database's snapshot. {@link #peek} holds nothing. */
    @Override
    default void close() {}
}
