package dev.kiln.metadata.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kiln.metadata.Names;
import dev.kiln.metadata.TableName;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** A plain view with its definition, which is null once it has been dropped. */
public record ViewNaming(TableName name, @Nullable String definition) {
    public static ViewNaming in(NameRevision revision) {
        return NamingJson.parse(
                revision,
                json -> new ViewNaming(
                        new TableName(
                                json.required("project").asText(),
                                json.required("database").asText(),
                                json.required("view").asText()),
                        json.required("definition").textValue()));
    }

    /** The same for every view that has ever had this name, in any case. No name has a line break. */
    String id() {
        String key = Names.key(String.join("\n", name.project(), name.database(), name.table()));
        return UUID.nameUUIDFromBytes(key.getBytes(UTF_8)).toString();
    }

    String toJson() {
        return NamingJson.of(name.namespace())
                .put("view", name.table())
                .put("definition", definition)
                .toString();
    }
}
