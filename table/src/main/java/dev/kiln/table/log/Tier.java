package dev.kiln.table.log;

import java.io.Serializable;

/**
 * How a part is kept, which its path tells.
 *
 * @param dense whether it is compressed for size, and not for speed
 * @param cold whether it was written to a {@link ColdStore}
 */
public record Tier(boolean dense, boolean cold) implements Serializable {
    public static final Tier PLAIN = new Tier(false, false);

    public static Tier of(Part part) {
        return new Tier(PartPaths.isDense(part.path()), PartPaths.isCold(part.path()));
    }

    /** What both have. */
    public Tier and(Tier other) {
        return new Tier(dense && other.dense, cold && other.cold);
    }
}
