package dev.kiln.server.access;

import dev.kiln.error.ErrorCode;
import dev.kiln.metadata.store.ApiTokens;
import dev.kiln.metadata.store.TokenRecord;
import dev.kiln.metadata.store.UserRecord;
import java.time.Duration;
import java.util.Optional;
import org.apache.commons.codec.digest.DigestUtils;

/** Makes API tokens. A secret is too long to guess, so a quick digest is enough to store. */
public final class TokenSecrets {
    public static final int MAX_DAYS = 3650;

    /** Lets people and scanners tell what they have found. */
    private static final String PREFIX = "kiln_";

    private TokenSecrets() {}

    /** The only time that the secret is known. */
    public record Issued(TokenRecord token, String secret) {
        @Override
        public String toString() {
            return token.toString();
        }
    }

    public static Issued issue(ApiTokens tokens, String user, String name, Optional<Integer> days) {
        if (days.filter(given -> given < 1 || given > MAX_DAYS).isPresent()) {
            throw ErrorCode.INVALID_ARGUMENT.error(
                    "A token can last from 1 to " + MAX_DAYS + " days, or have no end. Choose one of those.");
        }
        String secret = PREFIX + RandomTokens.next() + RandomTokens.next();
        return new Issued(tokens.add(user, name, DigestUtils.sha256Hex(secret), days.map(Duration::ofDays)), secret);
    }

    static Optional<UserRecord> userOf(ApiTokens tokens, String secret) {
        return secret.startsWith(PREFIX) ? tokens.userOf(DigestUtils.sha256Hex(secret)) : Optional.empty();
    }
}
