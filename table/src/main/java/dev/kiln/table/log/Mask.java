package dev.kiln.table.log;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.kiln.shaded.delta.kernel.internal.deletionvectors.Base85Codec;
import java.io.Serializable;
import java.util.Optional;
import java.util.UUID;

/**
 * Says which stored rows of a part are deleted, as one of Delta's deletion vectors. {@link Masks} reads and writes them.
 *
 * @param inline whether {@code text} is the bitmap itself, and not the name of its file
 * @param bytes the size of the bitmap
 * @param rows how many rows it hides: at least one, and never all
 */
public record Mask(boolean inline, String text, int bytes, long rows) implements Serializable {
    public static final String DIRECTORY = "_kiln_masks";

    /** A file has one bitmap, after the byte that gives the file's version. */
    static final int OFFSET = 1;

    static Mask inFile(UUID id, int bytes, long rows) {
        return new Mask(false, DIRECTORY + Base85Codec.encodeUUID(id), bytes, rows);
    }

    static Mask fromJson(JsonNode vector) {
        return new Mask(
                vector.required("storageType").asText().equals("i"),
                vector.required("pathOrInlineDv").asText(),
                vector.required("sizeInBytes").asInt(),
                vector.required("cardinality").asLong());
    }

    /** Relative to the table's directory. */
    public Optional<String> file() {
        return inline
                ? Optional.empty()
                : Optional.of(DIRECTORY + "/deletion_vector_"
                        + Base85Codec.decodeUUID(text.substring(DIRECTORY.length())) + ".bin");
    }

    ObjectNode toJson() {
        ObjectNode vector = Json.object().put("storageType", inline ? "i" : "u").put("pathOrInlineDv", text);
        return (inline ? vector : vector.put("offset", OFFSET))
                .put("sizeInBytes", bytes)
                .put("cardinality", rows);
    }
}
