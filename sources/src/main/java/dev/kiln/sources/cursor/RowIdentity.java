package dev.kiln.sources.cursor;

import java.util.List;

/**
 * What makes a row the same as one that was loaded.
 *
 * @param values the columns that have the source's values
 * @param key those of its primary key, if it has one
 * @param replacing whether the table keeps one row for each key, so that loading a row again does no harm
 * @param updates to a replacing table, matters only below the {@link Floor}
 */
public record RowIdentity(List<String> values, List<String> key, boolean replacing, Updates updates) {
    /** Whether a row that has changed, and has kept its value of the cursor, is still the one that the table has. */
    boolean isByKey() {
        return !replacing && !key.isEmpty() && updates != Updates.RAISE_CURSOR;
    }

    List<String> hashed() {
        return isByKey() ? key : values;
    }

    /** What to make of an unknown row in the place of a loaded one. Only where there is no key may it be that row. */
    Updates withoutKey() {
        return replacing || !key.isEmpty() ? Updates.RAISE_CURSOR : updates;
    }
}
