package dev.kiln.server.access;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.kiln.metadata.Names;
import dev.kiln.metadata.store.ApiTokens;
import dev.kiln.metadata.store.Metastore;
import dev.kiln.metadata.store.UserRecord;
import dev.kiln.metadata.store.Users;
import java.security.GeneralSecurityException;
import java.time.Clock;
import java.util.HexFormat;
import java.util.Optional;
import java.util.concurrent.locks.ReentrantLock;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;

/** Checks passwords and tokens. It reads the user afresh each time, so a change from another process counts at once. */
public final class Authenticator {
    private static final String DIGEST = "HmacSHA256";

    private final Users users;
    private final ApiTokens tokens;
    private final LoginLimit limit;
    private final String decoyHash;
    private final SecretKeySpec digestKey =
            new SecretKeySpec(RandomTokens.next().getBytes(UTF_8), DIGEST);

    /** By user, a quick digest of the stored hash and the password that matched it. It spares each request a bcrypt. */
    private final Cache<String, String> verified =
            Caffeine.newBuilder().maximumSize(10_000).build();

    /** One bcrypt at a time: guesses can neither take every core nor outrun their count. */
    private final ReentrantLock slowCheck = new ReentrantLock(true);

    public Authenticator(Metastore metastore, Passwords passwords, Clock clock) {
        this.users = metastore.users();
        this.tokens = metastore.tokens();
        this.limit = new LoginLimit(clock);
        this.decoyHash = passwords.hash(RandomTokens.next());
    }

    /** Throws a {@link Refusal} that does not tell whether the user exists. */
    public UserRecord verify(String name, String password, String address) {
        limit.requireOpen(address, name);
        Optional<UserRecord> user = users.find(name);
        return user.filter(found -> isVerified(found, password)).orElseGet(() -> {
            slowCheck.lock();
            try {
                return verifySlowly(user, name, password, address);
            } finally {
                slowCheck.unlock();
            }
        });
    }

    /** Throws a {@link Refusal}. */
    public UserRecord verifyToken(String secret) {
        return TokenSecrets.userOf(tokens, secret)
                .orElseThrow(() ->
                        Refusal.Reason.UNAUTHENTICATED.because("The token is wrong, has expired or has been revoked."));
    }

    /** As {@link #verify}, and takes one of the user's tokens in place of the password. */
    public Credential admit(String name, String secret, String address) {
        if (TokenSecrets.userOf(tokens, secret)
                .filter(user -> Names.key(user.name()).equals(Names.key(name)))
                .isPresent()) {
            return () -> Caller.of(verifyToken(secret));
        }
        String hash = verify(name, secret, address).passwordHash();
        return () -> Caller.of(users.find(name)
                .filter(user -> user.passwordHash().equals(hash))
                .orElseThrow(() -> Refusal.Reason.UNAUTHENTICATED.because(
                        "The user has been removed, or has a new password. Connect again.")));
    }

    private UserRecord verifySlowly(Optional<UserRecord> user, String name, String password, String address) {
        limit.requireOpen(address, name);
        boolean matches = user.filter(found -> isVerified(found, password)).isPresent()
                || Passwords.matches(
                        password, user.map(UserRecord::passwordHash).orElse(decoyHash));
        if (!matches || user.isEmpty()) {
            limit.recordFailure(address, name);
            throw Refusal.Reason.UNAUTHENTICATED.because("The user name or the password is wrong.");
        }
        verified.put(user.get().name(), digest(user.get(), password));
        return user.get();
    }

    private boolean isVerified(UserRecord user, String password) {
        return RandomTokens.same(digest(user, password), verified.asMap().getOrDefault(user.name(), ""));
    }

    private String digest(UserRecord user, String password) {
        try {
            Mac mac = Mac.getInstance(DIGEST);
            mac.init(digestKey);
            return HexFormat.of().formatHex(mac.doFinal((user.passwordHash() + password).getBytes(UTF_8)));
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException("Every Java platform has " + DIGEST, e);
        }
    }
}
