/** What SQL a server runs for a user, and on which tables. */
@Internal
@NullMarked
package dev.kiln.server.guard;

import dev.kiln.annotation.Internal;
import org.jspecify.annotations.NullMarked;
