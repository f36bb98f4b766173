package dev.kiln.catalog;

import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.CatalystTypeConverters;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.connector.catalog.SupportsRead;
import org.apache.spark.sql.connector.catalog.TableCapability;
import org.apache.spark.sql.connector.read.LocalScan;
import org.apache.spark.sql.connector.read.Scan;
import org.apache.spark.sql.connector.read.ScanBuilder;
import org.apache.spark.sql.connector.read.SupportsPushDownFilters;
import org.apache.spark.sql.sources.EqualTo;
import org.apache.spark.sql.sources.Filter;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;

/** A read-only table whose rows the driver works out when a query is planned. */
final class LocalTable implements SupportsRead {
    private final String name;
    private final StructType schema;
    private final Function<Map<String, String>, Stream<Row>> rows;

    LocalTable(String name, StructType schema, Supplier<Stream<Row>> rows) {
        this(name, schema, equalities -> rows.get());
    }

    /** {@code rows} is told which strings columns must equal. Spark checks those again. */
    LocalTable(String name, StructType schema, Function<Map<String, String>, Stream<Row>> rows) {
        this.name = name;
        this.schema = schema;
        this.rows = rows;
    }

    @Override
    public String name() {
        return name;
    }

    @Override
    @SuppressWarnings("deprecation")
    public StructType schema() {
        return schema;
    }

    @Override
    public Set<TableCapability> capabilities() {
        return Set.of(TableCapability.BATCH_READ);
    }

    @Override
    public ScanBuilder newScanBuilder(CaseInsensitiveStringMap options) {
        return new SupportsPushDownFilters() {
            private final Map<String, String> equalities = new HashMap<>();

            @Override
            public Filter[] pushFilters(Filter[] filters) {
                for (Filter filter : filters) {
                    if (filter instanceof EqualTo equal && equal.value() instanceof String value) {
                        equalities.put(equal.attribute(), value);
                    }
                }
                return filters;
            }

            @Override
            public Filter[] pushedFilters() {
                return new Filter[0];
            }

            @Override
            public Scan build() {
                return scanOf(rows.apply(equalities));
            }
        };
    }

    private Scan scanOf(Stream<Row> found) {
        scala.Function1<Object, Object> toInternal = CatalystTypeConverters.createToCatalystConverter(schema);
        InternalRow[] converted = found.map(toInternal::apply).toArray(InternalRow[]::new);
        return new LocalScan() {
            @Override
            public InternalRow[] rows() {
                return converted;
            }

            @Override
            public StructType readSchema() {
                return schema;
            }
        };
    }
}
