package dev.kiln.offload.parquet;

import dev.kiln.compat.SparkTypes;
import dev.kiln.engine.sql.Literals;
import dev.kiln.error.KilnException;
import dev.kiln.offload.expression.Declined;
import dev.kiln.table.types.StoredTypes;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.apache.hadoop.conf.Configuration;
import org.apache.parquet.column.statistics.Statistics;
import org.apache.parquet.format.converter.ParquetMetadataConverter;
import org.apache.parquet.hadoop.metadata.BlockMetaData;
import org.apache.parquet.hadoop.metadata.ParquetMetadata;
import org.apache.parquet.schema.LogicalTypeAnnotation;
import org.apache.parquet.schema.PrimitiveType;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import org.apache.parquet.schema.Type;
import org.apache.spark.sql.types.BinaryType;
import org.apache.spark.sql.types.BooleanType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DateType;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.DoubleType;
import org.apache.spark.sql.types.FloatType;
import org.apache.spark.sql.types.TimestampType;
import org.jspecify.annotations.Nullable;

/** Tells from a file's footer whether the engine and Spark read the same values from it. */
final class FooterCheck {
    private static final Configuration LOCAL = new Configuration();

    private FooterCheck() {}

    /** Returns the file's row count, or throws {@link Declined}. */
    static long rowsOf(String file, List<FileColumn> columns) {
        return rowGroupsOf(new org.apache.hadoop.fs.Path("file", null, file), columns).stream()
                .mapToLong(BlockMetaData::getRowCount)
                .sum();
    }

    /** Throws {@link Declined} too. */
    static List<BlockMetaData> rowGroupsOf(org.apache.hadoop.fs.Path path, List<FileColumn> columns) {
        String file = path.toUri().getPath();
        Footer read;
        try {
            read = Footer.of(path, LOCAL, ParquetMetadataConverter.NO_FILTER);
        } catch (KilnException e) {
            throw new Declined("the footer of " + file + " cannot be read");
        }
        ParquetMetadata footer = read.metadata();
        Map<String, List<Type>> fields = footer.getFileMetaData().getSchema().getFields().stream()
                .collect(Collectors.groupingBy(
                        Type::getName, () -> new TreeMap<>(String.CASE_INSENSITIVE_ORDER), Collectors.toList()));
        for (FileColumn column : columns) {
            List<Type> alike = fields.getOrDefault(column.name(), List.of());
            Declined.unless(
                    alike.size() == 1
                            && !read.unknownTypes().containsKey(column.name())
                            && alike.get(0).getName().equals(column.name())
                            && isStoredPlainly(alike.get(0), column.type()),
                    file + " does not hold " + column.name() + " as a plain "
                            + column.type().simpleString());
            Declined.unless(
                    hasModernCalendar(footer, alike.get(0).asPrimitiveType(), column.type()),
                    column.name() + " in " + file + " may be in the Julian calendar");
        }
        return footer.getBlocks();
    }

    private static boolean isStoredPlainly(Type field, DataType type) {
        if (!field.isPrimitive() || field.isRepetition(Type.Repetition.REPEATED)) {
            return false;
        }
        LogicalTypeAnnotation logical = field.getLogicalTypeAnnotation();
        PrimitiveTypeName physical = field.asPrimitiveType().getPrimitiveTypeName();
        if (type instanceof DecimalType decimal) {
            return LogicalTypeAnnotation.decimalType(decimal.scale(), decimal.precision())
                    .equals(logical);
        }
        if (StoredTypes.isIntegral(type)) {
            int bits = type.defaultSize() * Byte.SIZE;
            return physical == (bits == Long.SIZE ? PrimitiveTypeName.INT64 : PrimitiveTypeName.INT32)
                    && (logical == null
                            ? bits >= Integer.SIZE
                            : logical.equals(LogicalTypeAnnotation.intType(bits, true)));
        }
        if (StoredTypes.isTimestamp(type)) {
            boolean zoned = type instanceof TimestampType;
            return (zoned && physical == PrimitiveTypeName.INT96)
                    || (logical instanceof LogicalTypeAnnotation.TimestampLogicalTypeAnnotation time
                            && time.isAdjustedToUTC() == zoned
                            && time.getUnit() != LogicalTypeAnnotation.TimeUnit.NANOS);
        }
        return switch (physical) {
            case BOOLEAN -> type instanceof BooleanType;
            case FLOAT -> type instanceof FloatType;
            case DOUBLE -> type instanceof DoubleType;
            case INT32 ->
                type instanceof DateType && LogicalTypeAnnotation.dateType().equals(logical);
            case BINARY ->
                (SparkTypes.isString(type) || type instanceof BinaryType)
                        && (logical == null || logical.equals(LogicalTypeAnnotation.stringType()));
            default -> false;
        };
    }

    /** Spark shifts or refuses dates and times before 1900, unless a recent Spark wrote them and says it need not. */
    private static boolean hasModernCalendar(ParquetMetadata footer, PrimitiveType field, DataType type) {
        if (!(type instanceof DateType || type instanceof TimestampType)) {
            return true;
        }
        Map<String, String> notes = footer.getFileMetaData().getKeyValueMetaData();
        boolean int96 = field.getPrimitiveTypeName() == PrimitiveTypeName.INT96;
        if (notes.getOrDefault("org.apache.spark.version", "").compareTo("3.1.0") >= 0
                && !notes.containsKey(int96 ? "org.apache.spark.legacyINT96" : "org.apache.spark.legacyDateTime")) {
            return true;
        }
        if (int96) {
            return false;
        }
        long perDay = field.getLogicalTypeAnnotation()
                        instanceof LogicalTypeAnnotation.TimestampLogicalTypeAnnotation time
                ? Duration.ofDays(1).toMillis() * (time.getUnit() == LogicalTypeAnnotation.TimeUnit.MICROS ? 1000 : 1)
                : 1;
        return footer.getBlocks().stream()
                .flatMap(block -> block.getColumns().stream())
                .filter(chunk -> Arrays.equals(chunk.getPath().toArray(), new String[] {field.getName()}))
                .allMatch(chunk -> startsAfter(
                        chunk.getStatistics(), chunk.getValueCount(), Literals.FIRST_CALENDAR_DAY * perDay));
    }

    private static boolean startsAfter(@Nullable Statistics<?> stats, long values, long first) {
        return stats != null
                && (stats.hasNonNullValue()
                        ? ((Number) stats.genericGetMin()).longValue() > first
                        : stats.getNumNulls() == values);
    }
}
