/** How a server shares its slots, cores and memory between users. */
@Internal
@NullMarked
package dev.kiln.server.workload;

import dev.kiln.annotation.Internal;
import org.jspecify.annotations.NullMarked;
