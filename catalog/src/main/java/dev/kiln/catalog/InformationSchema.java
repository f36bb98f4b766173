package dev.kiln.catalog;

import dev.kiln.compat.ScalaInterop;
import dev.kiln.table.definition.ColumnDefaults;
import dev.kiln.views.definition.ViewTable;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/** The standard's views of the projects that a session may see. A schema has the name by which that session can reach it. */
final class InformationSchema {
    static final String NAME = "information_schema";

    private static final String OF_TABLE = "table_catalog string, table_schema string, table_name string, ";

    static final List<SystemTable> TABLES = List.of(
            new Standard(
                    "schemata",
                    "catalog_name string, schema_name string, project string, database string",
                    InformationSchema::schemata),
            new Standard(
                    "tables",
                    OF_TABLE + "table_type string, is_insertable_into string, comment string",
                    request -> ofTables(request, InformationSchema::table)),
            new Standard(
                    "columns",
                    OF_TABLE
                            + "column_name string, ordinal_position int, column_default string, is_nullable string, data_type string,"
                            + " character_maximum_length int, numeric_precision int, numeric_scale int, datetime_precision int, comment string",
                    request -> ofTables(request, InformationSchema::columns)),
            new Standard(
                    "views",
                    OF_TABLE
                            + "view_definition string, check_option string, is_updatable string, is_materialized string",
                    request -> ofTables(request, InformationSchema::view)));

    private InformationSchema() {}

    private record Standard(String name, String columns, Function<Request, Stream<Row>> read) implements SystemTable {
        @Override
        public StructType schema() {
            return StructType.fromDDL(columns);
        }

        @Override
        public Stream<Row> rows(Request request) {
            return read.apply(request);
        }

        @Override
        public boolean isOpenToAll() {
            return true;
        }
    }

    private static Stream<Row> schemata(SystemTable.Request request) {
        Schemas schemas = request.catalog().schemas();
        return schemas.all().stream()
                .map(database -> RowFactory.create(
                        request.catalog().name(), schemas.nameOf(database), database.project(), database.database()));
    }

    /** {@code rest} gives the values that follow a table's name. */
    private static Stream<Row> ofTables(SystemTable.Request request, Function<Listing.Entry, Stream<Row>> rest) {
        Schemas schemas = request.catalog().schemas();
        Listing listing = new Listing(request.warehouse());
        return schemas.all().stream().flatMap(database -> {
            String schema = schemas.nameOf(database);
            return (request.allows("table_schema", schema) ? listing.in(database) : List.<Listing.Entry>of())
                    .stream()
                            .filter(entry ->
                                    request.allows("table_name", entry.name().table()))
                            .flatMap(entry -> rest.apply(entry)
                                    .map(row -> RowFactory.create(Stream.concat(
                                                    Stream.of(
                                                            request.catalog().name(),
                                                            schema,
                                                            entry.name().table()),
                                                    IntStream.range(0, row.size())
                                                            .mapToObj(row::get))
                                            .toArray())));
        });
    }

    private static Stream<Row> table(Listing.Entry entry) {
        boolean isTable = entry.kind() == Listing.Kind.TABLE;
        return Stream.of(RowFactory.create(
                isTable ? "BASE TABLE" : entry.kind().name().replace('_', ' '),
                yesIf(isTable),
                entry.comment().orElse(null)));
    }

    private static Stream<Row> columns(Listing.Entry entry) {
        List<StructField> columns = entry.columns();
        return IntStream.range(0, columns.size()).mapToObj(index -> {
            StructField column = columns.get(index);
            TypeSize size = TypeSize.of(column);
            return RowFactory.create(
                    column.name(),
                    index + 1,
                    ColumnDefaults.sqlOf(column).orElse(null),
                    yesIf(column.nullable()),
                    size.type().catalogString(),
                    size.characters(),
                    size.precision(),
                    size.scale(),
                    size.fractionDigits(),
                    ScalaInterop.optional(column.getComment()).orElse(null));
        });
    }

    private static Stream<Row> view(Listing.Entry entry) {
        return entry.kind() == Listing.Kind.TABLE
                ? Stream.empty()
                : Stream.of(RowFactory.create(
                        entry.table()
                                .get()
                                .map(view -> view.properties().get(ViewTable.QUERY))
                                .orElse(null),
                        "NONE",
                        "NO",
                        yesIf(entry.kind() == Listing.Kind.MATERIALIZED_VIEW)));
    }

    private static String yesIf(boolean holds) {
        return holds ? "YES" : "NO";
    }
}
