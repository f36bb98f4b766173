package dev.kiln.loader.rebuild;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.kiln.table.definition.Compatibility;
import dev.kiln.table.definition.Layout;
import dev.kiln.table.definition.Retyping;
import dev.kiln.table.definition.TableDefinition;
import dev.kiln.table.log.DetachedActions;
import dev.kiln.table.log.Json;
import dev.kiln.table.log.LogMetadata;
import org.apache.spark.sql.internal.SQLConf;

/**
 * What a shadow is to become.
 *
 * @param basis the live table when the shadow was opened
 * @param target the definition for which the shadow's parts are written
 * @param zone the time zone in which rows are cast to other types, whichever session resumes the rebuild
 */
record Blueprint(Kind kind, LogMetadata basis, TableDefinition target, String zone) {
    enum Kind {
        /** The live definition, perhaps in another layout or with other types. */
        REBUILD,
        REPLACE,
        REPLACE_WITH_NO_DATA
    }

    Blueprint(Kind kind, LogMetadata basis, TableDefinition target) {
        this(kind, basis, target, SQLConf.get().sessionLocalTimeZone());
    }

    static Blueprint fromJson(JsonNode json) {
        return new Blueprint(
                Kind.valueOf(json.required("kind").asText()),
                DetachedActions.metadata(json.required("basis")),
                DetachedActions.metadata(json.required("target")).definition(),
                json.path("zone").asText("UTC"));
    }

    JsonNode toJson() {
        ObjectNode json = Json.object().put("kind", kind.name()).put("zone", zone);
        json.set("basis", DetachedActions.of(basis));
        return json.set("target", DetachedActions.of(basis.withDefinition(target, basis.createdAt())));
    }

    /** False once the live table has been replaced, or given another layout or other types by other means. */
    boolean isFor(LogMetadata live) {
        return live.createdAt() == basis.createdAt()
                && live.definition()
                        .history()
                        .lineage()
                        .equals(basis.definition().history().lineage())
                && Compatibility.storeAlike(live.definition(), basis.definition())
                && Layout.of(live.definition()).equals(Layout.of(basis.definition()));
    }

    /** The target, with what {@code ALTER TABLE} has done to the live table since. */
    TableDefinition targetOver(LogMetadata live) {
        if (kind != Kind.REBUILD) {
            return target;
        }
        return convertsRows()
                ? Retyping.between(basis.definition(), target)
                        .applyTo(
                                live.definition(),
                                Layout.of(target),
                                target.history().lineage())
                : Layout.of(target).applyTo(live.definition());
    }

    /** Whether a table's rows are stored in other types than they have. */
    boolean convertsRows() {
        return !target.history().lineage().equals(basis.definition().history().lineage());
    }

    /** Whether the shadow's parts can still be swapped in. They can after a change of names, comments or properties. */
    boolean fits(LogMetadata live) {
        return isFor(live) && targetOver(live).shape().equals(target.shape());
    }

    /** Whether both come from the same {@code CREATE OR REPLACE}. */
    boolean replacesAs(Blueprint other) {
        return kind == other.kind
                && target.properties().equals(other.target.properties())
                && target.shape().equals(other.target.shape())
                && Layout.of(target).equals(Layout.of(other.target));
    }
}
