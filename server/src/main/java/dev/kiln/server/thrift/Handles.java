package dev.kiln.server.thrift;

import dev.kiln.error.ErrorCode;
import dev.kiln.server.access.Refusal;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.apache.hive.service.rpc.thrift.THandleIdentifier;

/** What a connection's client has handles to. A handle means nothing on any other connection. */
final class Handles<T> {
    private static final int BYTES = 2 * Long.BYTES;

    private final String kind;
    private final int most;
    private final Map<ByteBuffer, T> open = new HashMap<>();

    Handles(String kind, int most) {
        this.kind = kind;
        this.most = most;
    }

    /** Makes the thing only if there is room for it. */
    THandleIdentifier add(Supplier<T> thing) {
        if (open.size() >= most) {
            throw Refusal.Reason.TOO_MANY_REQUESTS.because(
                    "The connection has " + most + " open " + kind + "s, the most that it may. Close some.");
        }
        UUID id = UUID.randomUUID();
        ByteBuffer key = ByteBuffer.allocate(BYTES)
                .putLong(id.getMostSignificantBits())
                .putLong(id.getLeastSignificantBits())
                .flip();
        open.put(key, thing.get());
        return new THandleIdentifier(key.duplicate(), ByteBuffer.allocate(BYTES));
    }

    T get(THandleIdentifier handle) {
        T thing = open.get(ByteBuffer.wrap(handle.getGuid()));
        if (thing == null) {
            throw ErrorCode.INVALID_ARGUMENT.error(
                    "The connection has no such " + kind + ". It has been closed; open another.");
        }
        return thing;
    }

    Optional<T> remove(THandleIdentifier handle) {
        return Optional.ofNullable(open.remove(ByteBuffer.wrap(handle.getGuid())));
    }

    List<T> removeAll(Predicate<T> which) {
        List<T> removed = open.values().stream().filter(which).toList();
        open.values().removeIf(which);
        return removed;
    }
}
