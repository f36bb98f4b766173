package dev.kiln.bridge.scan;

import dev.kiln.engine.ReadProgress;
import org.apache.spark.sql.connector.metric.CustomMetric;
import org.apache.spark.sql.connector.metric.CustomSumMetric;
import org.apache.spark.sql.connector.metric.CustomTaskMetric;

/** What the engine read, as Spark SQL metrics. Spark makes the metric classes by reflection. */
public final class ScanMetrics {
    public static final String ROWS_READ = "rowsRead";
    public static final String BYTES_READ = "bytesRead";
    public static final String PEAK_MEMORY = "enginePeakMemory";
    public static final String ROWS_GIVEN = "engineRows";
    public static final String TIME = "engineTime";

    private ScanMetrics() {}

    public static CustomMetric[] all() {
        return new CustomMetric[] {new RowsRead(), new BytesRead()};
    }

    /** Spark passes over those that the plan's node does not have. */
    static CustomTaskMetric[] values(ReadProgress read, long rowsGiven, long nanos) {
        return new CustomTaskMetric[] {
            new Reading(ROWS_READ, read.rows()),
            new Reading(BYTES_READ, read.bytes()),
            new Reading(PEAK_MEMORY, read.peakMemory()),
            new Reading(ROWS_GIVEN, rowsGiven),
            new Reading(TIME, nanos)
        };
    }

    private record Reading(String name, long value) implements CustomTaskMetric {}

    public static final class RowsRead extends CustomSumMetric {
        @Override
        public String name() {
            return ROWS_READ;
        }

        @Override
        public String description() {
            return "rows read by the engine";
        }
    }

    public static final class BytesRead extends CustomSumMetric {
        @Override
        public String name() {
            return BYTES_READ;
        }

        @Override
        public String description() {
            return "uncompressed bytes read by the engine";
        }
    }
}
