package dev.kiln.views.definition;

import dev.kiln.error.ErrorCode;
import org.apache.spark.sql.connector.read.Batch;
import org.apache.spark.sql.connector.read.Scan;
import org.apache.spark.sql.connector.read.ScanBuilder;
import org.apache.spark.sql.types.StructType;

/** The scan of a view that only the extension can read. It fails only once it is read, since Spark 4 builds a scan to describe a table. */
record ExtensionNeeded(String view, StructType readSchema) implements ScanBuilder, Scan {
    @Override
    public Scan build() {
        return this;
    }

    @Override
    public Batch toBatch() {
        throw ErrorCode.UNSUPPORTED_ENVIRONMENT.error(
                "Reading the " + view + " needs dev.kiln.KilnExtensions. Add it to spark.sql.extensions.");
    }
}
