/** Turns a source's inserts, updates and deletes into one load of a table that has a unique key. */
@Internal
@NullMarked
package dev.kiln.sources.change;

import dev.kiln.annotation.Internal;
import org.jspecify.annotations.NullMarked;
