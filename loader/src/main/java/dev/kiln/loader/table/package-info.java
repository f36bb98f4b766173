/** Statements about tables and databases that Spark's connector API does not carry. */
@Internal
@NullMarked
package dev.kiln.loader.table;

import dev.kiln.annotation.Internal;
import org.jspecify.annotations.NullMarked;
