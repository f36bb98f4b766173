package dev.kiln.engine.sql;

import static java.util.stream.Collectors.joining;

import java.io.Serializable;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;

/** A ClickHouse data type. */
public sealed interface EngineType extends Serializable {
    String sql();

    /** The same with other names for the fields of each tuple. They are asked for from the outside in, and may be none. */
    default EngineType withFieldNames(Function<TupleOf, List<String>> naming) {
        if (this instanceof ArrayOf array) {
            return new ArrayOf(array.element().withFieldNames(naming));
        }
        if (this instanceof MapOf map) {
            return new MapOf(map.key().withFieldNames(naming), map.value().withFieldNames(naming));
        }
        if (!(this instanceof TupleOf tuple)) {
            return this;
        }
        List<String> names = naming.apply(tuple);
        return new TupleOf(
                tuple.fields().stream()
                        .map(field -> field.withFieldNames(naming))
                        .toList(),
                names);
    }

    /** The types that take no argument. */
    enum Plain implements EngineType {
        BOOL("Bool", 1),
        UINT8("UInt8", 1),
        UINT64("UInt64", 8),
        INT8("Int8", 1),
        INT16("Int16", 2),
        INT32("Int32", 4),
        INT64("Int64", 8),
        FLOAT32("Float32", 4),
        FLOAT64("Float64", 8),
        DATE32("Date32", 4),
        DATETIME64("DateTime64(6)", 8),
        STRING("String", 0);

        private final String sql;
        private final int width;

        Plain(String sql, int width) {
            this.sql = sql;
            this.width = width;
        }

        @Override
        public String sql() {
            return sql;
        }

        /** Bytes per value; 0 for strings. */
        public int width() {
            return width;
        }
    }

    record DecimalOf(int precision, int scale) implements EngineType {
        public int width() {
            return precision <= 9 ? 4 : precision <= 18 ? 8 : precision <= 38 ? 16 : 32;
        }

        @Override
        public String sql() {
            return "Decimal(" + precision + ", " + scale + ")";
        }
    }

    record NullableOf(EngineType value) implements EngineType {
        @Override
        public String sql() {
            return "Nullable(" + value.sql() + ")";
        }
    }

    record LowCardinalityOf(EngineType value) implements EngineType {
        @Override
        public String sql() {
            return "LowCardinality(" + value.sql() + ")";
        }
    }

    record ArrayOf(EngineType element) implements EngineType {
        @Override
        public String sql() {
            return "Array(" + element.sql() + ")";
        }
    }

    record MapOf(EngineType key, EngineType value) implements EngineType {
        @Override
        public String sql() {
            return "Map(" + key.sql() + ", " + value.sql() + ")";
        }
    }

    /** A tuple. The engine converts one to another by the names of their fields, and by position if either has none. */
    record TupleOf(List<EngineType> fields, List<String> names) implements EngineType {
        public TupleOf {
            fields = List.copyOf(fields);
            names = List.copyOf(names);
        }

        /** With fields that are named by position: {@code f1}, {@code f2} and so on. */
        public TupleOf(List<EngineType> fields) {
            this(
                    fields,
                    IntStream.range(0, fields.size())
                            .mapToObj(TupleOf::fieldName)
                            .toList());
        }

        public static String fieldName(int index) {
            return "f" + (index + 1);
        }

        @Override
        public String sql() {
            return IntStream.range(0, fields.size())
                    .mapToObj(index -> (names.isEmpty() ? "" : names.get(index) + " ")
                            + fields.get(index).sql())
                    .collect(joining(", ", "Tuple(", ")"));
        }
    }
}
