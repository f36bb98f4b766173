/** Follows a table of PostgreSQL by logical replication. */
@Internal
@NullMarked
package dev.kiln.sources.postgres;

import dev.kiln.annotation.Internal;
import org.jspecify.annotations.NullMarked;
