package dev.kiln.bridge.parts;

import dev.kiln.bridge.scan.Portion;
import dev.kiln.engine.sql.Expr;
import dev.kiln.engine.sql.Query;
import dev.kiln.engine.sql.TableShape;
import dev.kiln.error.KilnException;
import dev.kiln.table.log.Part;
import java.util.List;
import java.util.Optional;

/**
 * Copies a portion of one group, oldest part first, into parts with the destination's sort key, less the versions that
 * are superseded within its parts.
 *
 * @param shape what the parts are read as
 */
public record SortParts(Portion portion, TableShape shape) implements PartTask {
    @Override
    public Optional<List<Part>> run(PartDestination destination, PartWriter writer) {
        List<Part> parts = portion.parts();
        OpenParts stored = OpenParts.of(destination, portion, shape, writer.threads());
        try (stored) {
            Query rows = stored.rows();
            long expected = shape.versions() == null && !Part.anyMasked(parts)
                    ? portion.rows()
                    : EngineRows.total(rows.select(List.of(Expr.call("count"))));
            writer.insert(parts.get(0).group(), rows, read -> {});
            return Optional.of(RewriteParts.requireRows(writer.finishInPlaceOf(parts), expected));
        } catch (KilnException e) {
            throw stored.explain(e);
        }
    }
}
