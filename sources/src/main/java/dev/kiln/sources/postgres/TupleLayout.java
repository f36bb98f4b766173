package dev.kiln.sources.postgres;

import dev.kiln.sources.postgres.PgOutput.Field;
import dev.kiln.sources.postgres.PgOutput.Relation;
import java.io.Serializable;
import java.util.List;
import java.util.Optional;

/**
 * The columns that a load wants of a table's tuples.
 *
 * @param columns all that the table publishes now, in their order
 * @param used the names of those that the load takes
 * @param key the names of those that are the mirror's unique key
 */
record TupleLayout(int oid, List<Column> columns, List<String> used, List<String> key) implements Serializable {
    static final int ABSENT = -1;

    record Column(String name, int type) implements Serializable {}

    /**
     * Where the tuples of a relation have each used column, or {@link #ABSENT} for one that was added later. Empty if
     * the table has changed in any other way that concerns the load.
     */
    Optional<int[]> placesIn(Relation relation) {
        List<Column> sent = relation.fields().stream()
                .map(field -> new Column(field.name(), field.type()))
                .toList();
        boolean onlyAdded = sent.size() <= columns.size() && sent.equals(columns.subList(0, sent.size()));
        boolean identified = relation.fields().stream()
                .filter(Field::identifies)
                .map(Field::name)
                .toList()
                .containsAll(key);
        if (!identified || !(onlyAdded || usedAmong(sent).equals(usedAmong(columns)))) {
            return Optional.empty();
        }
        List<String> names = sent.stream().map(Column::name).toList();
        return Optional.of(used.stream().mapToInt(names::indexOf).toArray());
    }

    private List<Column> usedAmong(List<Column> all) {
        return all.stream().filter(column -> used.contains(column.name())).toList();
    }
}
