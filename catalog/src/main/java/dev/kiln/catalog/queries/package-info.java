/** The query log, and what a query took. */
@Internal
@NullMarked
package dev.kiln.catalog.queries;

import dev.kiln.annotation.Internal;
import org.jspecify.annotations.NullMarked;
