package dev.kiln.loader.procedure;

import dev.kiln.catalog.InternalCatalog;
import dev.kiln.catalog.TableTarget;
import dev.kiln.maintenance.Purge;
import java.util.List;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructType;

/** {@code system.purge}. */
final class PurgeProcedure implements Procedure {
    @Override
    public String name() {
        return "purge";
    }

    @Override
    public List<Parameter<?>> parameters() {
        return List.of(TABLE);
    }

    @Override
    public StructType output() {
        return StructType.fromDDL("table string, oldest_version bigint, parts_rewritten bigint, bytes_freed bigint");
    }

    @Override
    public List<Row> call(SparkSession spark, InternalCatalog catalog, Arguments arguments) {
        return Purge.run(spark, TableTarget.in(catalog, spark, arguments.required(TABLE))).stream()
                .map(result -> RowFactory.create(
                        result.table(), result.oldestVersion(), result.partsRewritten(), result.bytesFreed()))
                .toList();
    }
}
