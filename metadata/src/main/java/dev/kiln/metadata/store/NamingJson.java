package dev.kiln.metadata.store;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.kiln.error.ErrorCode;
import dev.kiln.metadata.Namespace;
import java.util.function.Function;

/** What the kinds of {@link NameRevision} share. Equal values have equal text, so that revisions compare as text. */
final class NamingJson {
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final int FORMAT_VERSION = 1;

    private NamingJson() {}

    static ObjectNode of(Namespace namespace) {
        return JSON.createObjectNode()
                .put("formatVersion", FORMAT_VERSION)
                .put("project", namespace.project())
                .put("database", namespace.database());
    }

    static Namespace namespaceIn(JsonNode json) {
        return new Namespace(
                json.required("project").asText(), json.required("database").textValue());
    }

    static <T> T parse(NameRevision revision, Function<JsonNode, T> reader) {
        String subject = "Revision " + revision.number() + " of the name of " + revision.id();
        try {
            JsonNode json = JSON.readTree(revision.content());
            int version = json.required("formatVersion").asInt();
            if (version > FORMAT_VERSION) {
                throw ErrorCode.NEWER_FORMAT.error(subject + " is in format version " + version
                        + ", and this release reads up to " + FORMAT_VERSION + ". Upgrade Kiln.");
            }
            return reader.apply(json);
        } catch (JsonProcessingException | IllegalArgumentException e) {
            // Jackson's own message quotes the text, which may be secret.
            throw ErrorCode.DAMAGED_LOG.error(
                    subject + " is damaged. Move its file out of the warehouse, and recover again.");
        }
    }
}
