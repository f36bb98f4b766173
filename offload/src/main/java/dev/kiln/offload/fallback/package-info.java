/** Runs the engine's share of a query so that Spark can do it instead, should the engine stop. */
@Internal
@NullMarked
package dev.kiln.offload.fallback;

import dev.kiln.annotation.Internal;
import org.jspecify.annotations.NullMarked;
