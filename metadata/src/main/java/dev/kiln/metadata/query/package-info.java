/** What the query log holds. */
@Internal
@NullMarked
package dev.kiln.metadata.query;

import dev.kiln.annotation.Internal;
import org.jspecify.annotations.NullMarked;
