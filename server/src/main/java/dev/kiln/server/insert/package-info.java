/** Lets small inserts from many clients share commits. */
@Internal
@NullMarked
package dev.kiln.server.insert;

import dev.kiln.annotation.Internal;
import org.jspecify.annotations.NullMarked;
