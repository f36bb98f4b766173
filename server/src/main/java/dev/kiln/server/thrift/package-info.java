/** The SQL endpoint, which speaks HiveServer2's protocol. */
@Internal
@NullMarked
package dev.kiln.server.thrift;

import dev.kiln.annotation.Internal;
import org.jspecify.annotations.NullMarked;
