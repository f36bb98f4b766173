package dev.kiln.engine.sql;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import java.util.zip.CRC32;
import org.jspecify.annotations.Nullable;

/**
 * What the engine must know of a table to write or read its parts.
 *
 * @param computedKeys the expressions for those names in {@code orderBy} that do not stand for a column as it is
 */
public record TableShape(
        List<ColumnShape> columns,
        List<String> orderBy,
        List<String> primaryKey,
        List<SkipIndex> indexes,
        @Nullable Versions versions,
        Map<String, Expr> computedKeys)
        implements Serializable {
    public TableShape {
        columns = List.copyOf(columns);
        orderBy = List.copyOf(orderBy);
        primaryKey = List.copyOf(primaryKey);
        indexes = List.copyOf(indexes);
        computedKeys = Map.copyOf(computedKeys);
    }

    public TableShape(
            List<ColumnShape> columns,
            List<String> orderBy,
            List<String> primaryKey,
            List<SkipIndex> indexes,
            @Nullable Versions versions) {
        this(columns, orderBy, primaryKey, indexes, versions, Map.of());
    }

    public TableShape(
            List<ColumnShape> columns, List<String> orderBy, List<String> primaryKey, List<SkipIndex> indexes) {
        this(columns, orderBy, primaryKey, indexes, null);
    }

    /** Whether the choice among the versions of a key reads this column. */
    public boolean decidesVersionsBy(String column) {
        return versions != null && (orderBy.contains(column) || column.equals(versions.column()));
    }

    /** Differs for shapes that would write different files. */
    public long checksum() {
        CRC32 checksum = new CRC32();
        checksum.update(Sql.of(this).getBytes(UTF_8));
        return checksum.getValue();
    }

    /** A merge leaves out a column that none of its parts has, unless the column has a default. */
    public TableShape withDefaults() {
        return new TableShape(
                columns.stream()
                        .map(column -> column.ifMissing() != null
                                ? column
                                : new ColumnShape(
                                        column.name(),
                                        column.type(),
                                        Expr.call(
                                                "defaultValueOfTypeName",
                                                Literals.string(column.type().sql())),
                                        column.retyped()))
                        .toList(),
                orderBy,
                primaryKey,
                indexes,
                versions,
                computedKeys);
    }

    /** This shape, but each column that the other has too is as it is there. */
    public TableShape withTypesOf(TableShape other) {
        Map<String, ColumnShape> others =
                other.columns.stream().collect(Collectors.toMap(ColumnShape::name, column -> column));
        return new TableShape(
                columns.stream()
                        .map(column -> others.getOrDefault(column.name(), column))
                        .toList(),
                orderBy,
                primaryKey,
                indexes,
                versions,
                computedKeys);
    }

    /** The columns that parts may have in an index in an earlier type. */
    public List<ColumnShape> retypedKeys() {
        return columns.stream()
                .filter(column -> column.retyped()
                        && (orderBy.contains(column.name())
                                || indexes.stream()
                                        .anyMatch(index -> index.column().equals(column.name()))))
                .toList();
    }

    public TableShape withoutIndexesOn(Set<String> names) {
        return new TableShape(
                columns,
                orderBy,
                primaryKey,
                indexes.stream()
                        .filter(index -> !names.contains(index.column()))
                        .toList(),
                versions,
                computedKeys);
    }

    /** For parts that are indexed in these types, with each index declared on its {@link IndexKind#keyForHints}. */
    public TableShape forQueries(List<FormerType> formerTypes) {
        Map<String, FormerType> byName = formerTypes.stream()
                .collect(Collectors.toMap(former -> former.column().name(), former -> former));
        List<SkipIndex> declared = new ArrayList<>();
        for (SkipIndex index : indexes) {
            FormerType former = byName.get(index.column());
            if (former == null || former.canDeclare(index.kind())) {
                declared.add(new SkipIndex(
                        index.kind(),
                        index.column(),
                        index.kind().keyForHints(former == null ? index.key() : former.castIn(index.key()))));
            }
        }
        Map<String, Expr> keys = new HashMap<>(computedKeys);
        byName.forEach((name, former) -> keys.put(name, former.key()));
        return new TableShape(columns, orderBy, primaryKey, declared, versions, keys);
    }

    /** What a name in {@code orderBy} stands for. */
    public Expr key(String name) {
        return computedKeys.getOrDefault(name, Expr.column(name));
    }

    public TableShape withColumn(ColumnShape column) {
        return new TableShape(
                Stream.concat(columns.stream(), Stream.of(column)).toList(),
                orderBy,
                primaryKey,
                indexes,
                versions,
                computedKeys);
    }

    /** Makes rows with one sort key versions of one row. The highest in {@code column} wins, and then the last stored. */
    public record Versions(@Nullable String column) implements Serializable {}

    /** {@code key} is what the index is declared on. {@code column} is its column, or names its expression. */
    public record SkipIndex(IndexKind kind, String column, Expr key) implements Serializable {
        public SkipIndex(IndexKind kind, String column) {
            this(kind, column, Expr.column(column));
        }
    }

    /** The skip indexes, with the names and definitions that Gluten gives those that it has. */
    public enum IndexKind {
        MINMAX("_minmax_", "minmax"),
        BLOOM_FILTER("_bloomfilter_", "bloom_filter"),
        SET("_set_", "set(0)"),
        TOKEN("_token_", "text(tokenizer = splitByNonAlpha)");

        final String namePrefix;
        final String definition;

        IndexKind(String namePrefix, String definition) {
            this.namePrefix = namePrefix;
            this.definition = definition;
        }

        /** What such an index of a value is declared on. That of tokens is one that only hints use. */
        public Expr keyOver(Expr value) {
            return this == TOKEN ? Expr.call("ifNull", value, Literals.string("")) : value;
        }

        /** How a hint names a key to reach such an index. A set index would take up any condition on its bare column,
         * however well hidden.
         */
        public Expr keyForHints(Expr key) {
            return this == SET ? Expr.call("identity", key) : key;
        }
    }
}
