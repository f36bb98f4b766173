package dev.kiln.views.refresh;

import dev.kiln.views.definition.Rebinding;
import dev.kiln.views.definition.View;

/** Makes a materialized view anew over what its names have come to mean. It is a rebuild, which lies above this module. */
public interface Remaker {
    /** Throws what {@link #remake} would be refused for. */
    void check(Rebinding rebinding);

    /** Does nothing if no {@link Rebinding} is due. Waits for another that is at it. */
    void remake(View view);
}
