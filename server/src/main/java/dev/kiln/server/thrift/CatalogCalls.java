package dev.kiln.server.thrift;

import dev.kiln.catalog.InternalCatalog;
import dev.kiln.catalog.Listing;
import dev.kiln.catalog.Schemas;
import dev.kiln.catalog.TypeSize;
import dev.kiln.compat.ScalaInterop;
import dev.kiln.compat.SparkTypes;
import dev.kiln.metadata.Names;
import dev.kiln.metadata.Namespace;
import dev.kiln.server.guard.AllowedFunctions;
import dev.kiln.server.query.TypedRows;
import dev.kiln.table.types.StoredTypes;
import java.sql.DatabaseMetaData;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.io.FilenameUtils;
import org.apache.commons.lang3.StringUtils;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** The answers to the calls that list a catalog, with the columns of JDBC's {@link java.sql.DatabaseMetaData}. A null pattern matches all. */
record CatalogCalls(InternalCatalog catalog) {
    private static final String TABLE = "TABLE";
    private static final String VIEW = "VIEW";
    private static final String OF_TABLE = "TABLE_CAT string, TABLE_SCHEM string, TABLE_NAME string, ";
    private static final int DECIMAL_RADIX = 10;

    private static final List<DataType> TYPES = List.of(
            DataTypes.BooleanType,
            DataTypes.ByteType,
            DataTypes.ShortType,
            DataTypes.IntegerType,
            DataTypes.LongType,
            DataTypes.FloatType,
            DataTypes.DoubleType,
            DecimalType.apply(DecimalType.MAX_PRECISION(), 0),
            DataTypes.StringType,
            DataTypes.BinaryType,
            DataTypes.DateType,
            DataTypes.TimestampType,
            DataTypes.createArrayType(DataTypes.StringType),
            DataTypes.createMapType(DataTypes.StringType, DataTypes.StringType),
            new StructType());

    private record Found(String schema, Listing.Entry entry) {}

    TypedRows catalogs() {
        return rows("TABLE_CAT string", Stream.of(RowFactory.create(catalog.name())));
    }

    TypedRows schemas(@Nullable String catalogName, @Nullable String pattern) {
        return rows(
                "TABLE_SCHEM string, TABLE_CATALOG string",
                databases(catalogName, pattern).keySet().stream()
                        .map(schema -> RowFactory.create(schema, catalog.name())));
    }

    TypedRows tableTypes() {
        return rows("TABLE_TYPE string", Stream.of(TABLE, VIEW).map(RowFactory::create));
    }

    /** A materialized view is a view here, since tools pass over the types that they do not know. */
    TypedRows tables(
            @Nullable String catalogName,
            @Nullable String schemas,
            @Nullable String tables,
            @Nullable List<String> types) {
        return rows(
                OF_TABLE + "TABLE_TYPE string, REMARKS string, TYPE_CAT string, TYPE_SCHEM string, TYPE_NAME string,"
                        + " SELF_REFERENCING_COL_NAME string, REF_GENERATION string",
                find(catalogName, schemas, tables)
                        .filter(found -> types == null
                                || types.isEmpty()
                                || types.stream().anyMatch(typeOf(found)::equalsIgnoreCase))
                        .sorted(Comparator.comparing(CatalogCalls::typeOf))
                        .map(found -> RowFactory.create(
                                catalog.name(),
                                found.schema(),
                                found.entry().name().table(),
                                typeOf(found),
                                found.entry().comment().orElse(""),
                                null,
                                null,
                                null,
                                null,
                                null)));
    }

    TypedRows columns(
            @Nullable String catalogName, @Nullable String schemas, @Nullable String tables, @Nullable String columns) {
        return rows(
                OF_TABLE
                        + "COLUMN_NAME string, DATA_TYPE int, TYPE_NAME string, COLUMN_SIZE int, BUFFER_LENGTH tinyint, DECIMAL_DIGITS int,"
                        + " NUM_PREC_RADIX int, NULLABLE int, REMARKS string, COLUMN_DEF string, SQL_DATA_TYPE int, SQL_DATETIME_SUB int,"
                        + " CHAR_OCTET_LENGTH int, ORDINAL_POSITION int, IS_NULLABLE string, SCOPE_CATALOG string, SCOPE_SCHEMA string,"
                        + " SCOPE_TABLE string, SOURCE_DATA_TYPE smallint, IS_AUTO_INCREMENT string",
                find(catalogName, schemas, tables).flatMap(found -> {
                    List<StructField> all = found.entry().columns();
                    return IntStream.range(0, all.size())
                            .filter(index -> matches(all.get(index).name(), columns))
                            .mapToObj(index -> column(found, all.get(index), index + 1));
                }));
    }

    TypedRows typeInfo() {
        return rows(
                "TYPE_NAME string, DATA_TYPE int, PRECISION int, LITERAL_PREFIX string, LITERAL_SUFFIX string, CREATE_PARAMS string,"
                        + " NULLABLE smallint, CASE_SENSITIVE boolean, SEARCHABLE smallint, UNSIGNED_ATTRIBUTE boolean, FIXED_PREC_SCALE boolean,"
                        + " AUTO_INCREMENT boolean, LOCAL_TYPE_NAME string, MINIMUM_SCALE smallint, MAXIMUM_SCALE smallint, SQL_DATA_TYPE int,"
                        + " SQL_DATETIME_SUB int, NUM_PREC_RADIX int",
                TYPES.stream()
                        .map(type -> RowFactory.create(
                                StringUtils.removeEnd(HiveTypes.idOf(type).name(), "_TYPE"),
                                HiveTypes.jdbcTypeOf(type),
                                new TypeSize(type).precision(),
                                null,
                                null,
                                null,
                                (short) DatabaseMetaData.typeNullable,
                                SparkTypes.isString(type),
                                (short)
                                        (StoredTypes.isScalar(type)
                                                ? DatabaseMetaData.typeSearchable
                                                : DatabaseMetaData.typePredNone),
                                !(type instanceof NumericType),
                                false,
                                false,
                                null,
                                (short) 0,
                                (short) (type instanceof DecimalType ? DecimalType.MAX_SCALE() : 0),
                                null,
                                null,
                                radixOf(type))));
    }

    TypedRows functions(@Nullable String pattern) {
        return rows(
                "FUNCTION_CAT string, FUNCTION_SCHEM string, FUNCTION_NAME string, REMARKS string, FUNCTION_TYPE int, SPECIFIC_NAME string",
                AllowedFunctions.names().stream()
                        .filter(name -> matches(name, pattern))
                        .map(name ->
                                RowFactory.create(null, null, name, "", DatabaseMetaData.functionResultUnknown, name)));
    }

    /** No table has any: the property {@code primaryKey} is only an index. */
    TypedRows primaryKeys() {
        return rows(OF_TABLE + "COLUMN_NAME string, KEY_SEQ int, PK_NAME string", Stream.empty());
    }

    TypedRows foreignKeys() {
        return rows(
                "PKTABLE_CAT string, PKTABLE_SCHEM string, PKTABLE_NAME string, PKCOLUMN_NAME string, FKTABLE_CAT string, FKTABLE_SCHEM string,"
                        + " FKTABLE_NAME string, FKCOLUMN_NAME string, KEY_SEQ int, UPDATE_RULE int, DELETE_RULE int, FK_NAME string,"
                        + " PK_NAME string, DEFERRABILITY int",
                Stream.empty());
    }

    private Row column(Found found, StructField column, int position) {
        TypeSize size = TypeSize.of(column);
        DataType type = column.dataType();
        return RowFactory.create(
                catalog.name(),
                found.schema(),
                found.entry().name().table(),
                column.name(),
                HiveTypes.jdbcTypeOf(type),
                size.type().sql(),
                size.precision() == null ? size.characters() : size.precision(),
                null,
                size.scale() == null ? size.fractionDigits() : size.scale(),
                radixOf(type),
                column.nullable() ? DatabaseMetaData.columnNullable : DatabaseMetaData.columnNoNulls,
                ScalaInterop.optional(column.getComment()).orElse(""),
                null,
                null,
                null,
                null,
                position,
                column.nullable() ? "YES" : "NO",
                null,
                null,
                null,
                null,
                "NO");
    }

    private Stream<Found> find(@Nullable String catalogName, @Nullable String schemas, @Nullable String tables) {
        Listing listing = new Listing(catalog.warehouse());
        return databases(catalogName, schemas).entrySet().stream()
                .flatMap(database -> listing.in(database.getValue()).stream()
                        .filter(entry -> matches(entry.name().table(), tables))
                        .map(entry -> new Found(database.getKey(), entry)));
    }

    /** By the name of the schema. One that is not listed under the name that a client gives is found by that name too. */
    private Map<String, Namespace> databases(@Nullable String catalogName, @Nullable String pattern) {
        Map<String, Namespace> databases = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        if (matches(catalog.name(), catalogName)) {
            Schemas schemas = catalog.schemas();
            List<Namespace> all = schemas.all();
            all.forEach(database -> databases.put(schemas.nameOf(database), database));
            databases.keySet().removeIf(name -> !matches(name, pattern));
            if (databases.isEmpty() && pattern != null) {
                String name = pattern.replace("\\_", "_");
                Optional.of(schemas.database(name))
                        .filter(all::contains)
                        .ifPresent(database -> databases.put(name, database));
            }
        }
        return databases;
    }

    private static String typeOf(Found found) {
        return found.entry().kind() == Listing.Kind.TABLE ? TABLE : VIEW;
    }

    private static @Nullable Integer radixOf(DataType type) {
        return type instanceof NumericType ? Integer.valueOf(DECIMAL_RADIX) : null;
    }

    /** As {@code LIKE}, ignoring case. As in Hive, an empty pattern matches all, and {@code *} does what {@code %} does. */
    private static boolean matches(String name, @Nullable String pattern) {
        if (pattern == null || pattern.isEmpty()) {
            return true;
        }
        String wildcards = StringUtils.replaceEach(
                pattern, new String[] {"\\\\", "\\_", "\\%", "_", "%"}, new String[] {"\\", "_", "%", "?", "*"});
        return FilenameUtils.wildcardMatch(Names.key(name), Names.key(wildcards));
    }

    private static TypedRows rows(String columns, Stream<Row> rows) {
        return TypedRows.of(StructType.fromDDL(columns), rows.toList());
    }
}
