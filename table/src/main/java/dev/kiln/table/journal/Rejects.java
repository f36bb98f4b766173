package dev.kiln.table.journal;

import com.fasterxml.jackson.databind.JsonNode;
import dev.kiln.table.log.Json;
import dev.kiln.table.log.Snapshot;
import dev.kiln.table.store.Change;
import dev.kiln.table.store.Transaction;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.util.DateTimeUtils;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.unsafe.types.UTF8String;

/** A table's quarantined input. The log names its files, and holds none of it. */
public final class Rejects {
    public static final StructType SCHEMA = StructType.fromDDL(
            "position string, raw string, error string, version bigint, rejected_at timestamp, job_id string");

    private static final String DOMAIN = "kiln.rejects";
    private static final int FORMAT_VERSION = 1;

    /** Gigabytes, since only large files stay unmerged. Beyond this the earliest are forgotten. */
    private static final int MAX_FILES = 256;

    private Rejects() {}

    /** Follows everything else in the change, which may have cleared the earlier ones. */
    public static Change recordIn(Change change, List<Reject> rejects, Snapshot base, Transaction transaction) {
        if (rejects.isEmpty()) {
            return change;
        }
        long now = System.currentTimeMillis();
        List<String> lines = rejects.stream()
                .map(reject -> Json.object()
                        .put("position", reject.position())
                        .put("raw", reject.raw())
                        .put("error", reject.error())
                        .put("version", base.version() + 1)
                        .put("at", now)
                        .put("job", transaction.jobId())
                        .toString())
                .toList();
        Journal earlier = change.state().containsKey(DOMAIN) ? Journal.EMPTY : journalOf(base);
        List<Journal.Segment> all = earlier.plusInFile(lines, transaction).segments();
        Journal kept = new Journal(all.subList(Math.max(0, all.size() - MAX_FILES), all.size()), List.of());
        return change.withState(
                DOMAIN,
                Json.versioned(FORMAT_VERSION).set("journal", kept.toJson()).toString());
    }

    public static Change forgetIn(Change change, Snapshot base) {
        return base.state().containsKey(DOMAIN) ? change.withoutState(DOMAIN) : change;
    }

    public static List<String> filesOf(Snapshot snapshot) {
        return journalOf(snapshot).segments().stream()
                .map(Journal.Segment::file)
                .toList();
    }

    /** A line of one of those files, with the columns of {@link #SCHEMA}. */
    public static InternalRow toRow(String line) {
        JsonNode json = Json.parse(line);
        return new GenericInternalRow(new Object[] {
            UTF8String.fromString(json.required("position").textValue()),
            UTF8String.fromString(json.required("raw").textValue()),
            UTF8String.fromString(json.required("error").textValue()),
            json.required("version").asLong(),
            DateTimeUtils.millisToMicros(json.required("at").asLong()),
            UTF8String.fromString(json.required("job").textValue())
        });
    }

    private static Journal journalOf(Snapshot snapshot) {
        return Optional.ofNullable(snapshot.state().get(DOMAIN))
                .map(text -> Json.parseVersioned(text, FORMAT_VERSION, "The record of rejected rows"))
                .map(json -> Journal.fromJson(json.required("journal")))
                .orElse(Journal.EMPTY);
    }
}
