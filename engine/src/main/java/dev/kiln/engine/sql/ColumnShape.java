package dev.kiln.engine.sql;

import java.io.Serializable;
import org.jspecify.annotations.Nullable;

/**
 * A column of the engine.
 *
 * @param ifMissing its value in a part that lacks it. By default that is NULL, zero or empty
 * @param retyped whether parts may hold it in an earlier type, which the engine converts as it reads
 */
public record ColumnShape(
        String name, EngineType type, @Nullable Expr ifMissing, boolean retyped) implements Serializable {
    public ColumnShape(String name, EngineType type) {
        this(name, type, null);
    }

    public ColumnShape(String name, EngineType type, @Nullable Expr ifMissing) {
        this(name, type, ifMissing, false);
    }
}
