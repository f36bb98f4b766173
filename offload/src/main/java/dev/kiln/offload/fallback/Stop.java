package dev.kiln.offload.fallback;

import com.esotericsoftware.kryo.DefaultSerializer;
import com.esotericsoftware.kryo.serializers.JavaSerializer;
import dev.kiln.engine.sql.FailedCheck;
import dev.kiln.error.KilnException;
import java.io.Serializable;
import java.util.Optional;
import org.apache.commons.lang3.StringUtils;

/**
 * Why the engine did not finish, where Spark still may.
 *
 * @param isCheck whether the reason is that of a check
 */
@DefaultSerializer(JavaSerializer.class)
record Stop(String reason, boolean isCheck) implements Serializable {
    static final String MEMORY = "the engine met its memory cap";

    /** Empty for a failure that is not the engine's own, such as a damaged part or a cancellation. */
    static Optional<Stop> after(KilnException failure) {
        String message = String.valueOf(failure.getMessage());
        return switch (failure.code()) {
            case OUT_OF_MEMORY -> Optional.of(new Stop(MEMORY, false));
            case ENGINE_FAILED ->
                Optional.of(FailedCheck.reasonIn(message)
                        .map(reason -> new Stop(reason, true))
                        .orElseGet(() -> new Stop(StringUtils.abbreviate(message, 1000), false)));
            default -> Optional.empty();
        };
    }
}
