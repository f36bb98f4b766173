package dev.kiln.engine.part;

import java.util.function.LongConsumer;

/** Which stored rows of a part are hidden. Two are equal only if they hide the same. */
public interface DeletedRows {
    long count();

    /** Gives the positions of the hidden rows, from 0 and rising. */
    void forEachHidden(LongConsumer position);

    /** Likewise gives the positions of the others. */
    void forEachShown(LongConsumer position);
}
