package dev.kiln.table.store;

import com.fasterxml.jackson.databind.JsonNode;
import dev.kiln.error.ErrorCode;
import dev.kiln.metadata.TableName;
import dev.kiln.table.log.Json;
import dev.kiln.table.log.Snapshot;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * A caller's name for one write, kept in that write's commit so that repeating it does nothing.
 *
 * @param fingerprint what was asked for; a repeat must ask for the same
 */
public record Request(String id, String fingerprint) {
    /** How many of its latest requests a table remembers. */
    public static final int REMEMBERED = 1000;

    private static final int FORMAT_VERSION = 1;
    private static final int MAX_ID_LENGTH = 256;
    private static final String PREFIX = "kiln.request.";

    /** What the first write with an id did. {@code jobId} is its {@link Transaction#jobId}. */
    public record Outcome(String jobId, long version, long rowsAdded, long rowsRemoved, long rowsRejected) {}

    public Request {
        if (id.isBlank() || id.length() > MAX_ID_LENGTH) {
            throw ErrorCode.INVALID_ARGUMENT.error(
                    "A request id must have from 1 to " + MAX_ID_LENGTH + " characters.");
        }
    }

    /** The outcome of this request if it has been committed. Throws if its id was used for something else. */
    public Optional<Outcome> outcomeIn(Snapshot snapshot, TableName table) {
        return Optional.ofNullable(snapshot.state().get(PREFIX + id))
                .map(Request::parse)
                .map(first -> {
                    long version = first.required("version").asLong();
                    requireRepeatOf(first.required("fingerprint").asText(), table, version);
                    return new Outcome(
                            first.required("writer").asText(),
                            version,
                            first.required("rowsAdded").asLong(),
                            first.required("rowsRemoved").asLong(),
                            first.path("rowsRejected").asLong());
                });
    }

    /** Records this request in a finished change, forgetting the oldest when there are too many. */
    public Change recordIn(Change change, Snapshot base, Transaction transaction) {
        return recordIn(change, 0, base, transaction);
    }

    public Change recordIn(Change change, long rowsRejected, Snapshot base, Transaction transaction) {
        List<Map.Entry<String, String>> earlier = base.state().entrySet().stream()
                .filter(entry -> entry.getKey().startsWith(PREFIX))
                .toList();
        Change trimmed = earlier.size() < REMEMBERED
                ? change
                : change.withoutState(earlier.stream()
                        .map(entry -> Map.entry(
                                entry.getKey(),
                                parse(entry.getValue()).required("version").asLong()))
                        .min(Map.Entry.comparingByValue())
                        .orElseThrow()
                        .getKey());
        return trimmed.withState(
                PREFIX + id,
                Json.versioned(FORMAT_VERSION)
                        .put("fingerprint", digest())
                        .put("writer", transaction.jobId())
                        .put("version", base.version() + 1)
                        .put("rowsAdded", change.rowsAdded())
                        .put("rowsRemoved", change.rowsRemoved())
                        .put("rowsRejected", rowsRejected)
                        .toString());
    }

    /** Throws unless the write that had this id first, and this {@link #digest}, asked for the same. */
    public void requireRepeatOf(String firstDigest, TableName table, long version) {
        if (!firstDigest.equals(digest())) {
            throw ErrorCode.REQUEST_ID_REUSED.error("The request id '" + id + "' was used for a different write to "
                    + table + ", at version " + version + ". Nothing was changed; give this write an id of its own.");
        }
    }

    /** What is stored of the fingerprint. */
    public String digest() {
        return org.apache.commons.codec.digest.DigestUtils.sha256Hex(fingerprint)
                .substring(0, 32);
    }

    private static JsonNode parse(String stored) {
        return Json.parseVersioned(stored, FORMAT_VERSION, "A request's record");
    }
}
