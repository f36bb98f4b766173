package dev.kiln.views.definition;

import dev.kiln.error.ErrorCode;
import dev.kiln.error.KilnException;
import java.util.Collections;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.apache.spark.sql.connector.catalog.SupportsRead;
import org.apache.spark.sql.connector.catalog.TableCapability;
import org.apache.spark.sql.connector.read.ScanBuilder;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;

/** A plain view as Spark finds it in the catalog, until the extension puts its query there. */
public record PlainViewTable(PlainView view) implements SupportsRead {
    @Override
    public String name() {
        return view.name().toString();
    }

    @Override
    @SuppressWarnings("deprecation")
    public StructType schema() {
        return view.definition().schema();
    }

    @Override
    public Map<String, String> properties() {
        Map<String, String> properties = new TreeMap<>(view.definition().properties());
        properties.put(ViewTable.QUERY, view.definition().query());
        return Collections.unmodifiableMap(properties);
    }

    @Override
    public Set<TableCapability> capabilities() {
        return Set.of(TableCapability.BATCH_READ);
    }

    @Override
    public ScanBuilder newScanBuilder(CaseInsensitiveStringMap options) {
        return new ExtensionNeeded("view " + name(), schema());
    }

    public KilnException refusalToWrite() {
        return ErrorCode.READ_ONLY.error(name() + " is a view, which cannot be written to. Write to its tables.");
    }

    @Override
    public String toString() {
        return name();
    }
}
