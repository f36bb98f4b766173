package dev.kiln.server.thrift;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.kiln.error.KilnException;
import dev.kiln.server.access.Credential;
import dev.kiln.server.access.Refusal;
import java.util.function.BiFunction;
import javax.security.sasl.SaslException;
import javax.security.sasl.SaslServer;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** The server's side of SASL PLAIN (RFC 4616), of which Java has only the client's. */
final class PlainLogin implements SaslServer {
    static final String MECHANISM = "PLAIN";

    private final BiFunction<String, String, Credential> admit;
    private @Nullable Credential credential;

    /** {@code admit} takes a user and a password, or throws a {@link Refusal}. */
    PlainLogin(BiFunction<String, String, Credential> admit) {
        this.admit = admit;
    }

    Credential credential() {
        return requireNonNull(credential);
    }

    /** The message is whom to act as, the user and the password, with a NUL between each two. */
    @Override
    public byte[] evaluateResponse(byte[] message) throws SaslException {
        String[] fields = new String(message, UTF_8).split("\0", -1);
        if (fields.length != 3 || !(fields[0].isEmpty() || fields[0].equals(fields[1]))) {
            throw new SaslException("Send a user name and a password, and no other user to act as.");
        }
        try {
            credential = admit.apply(fields[1], fields[2]);
        } catch (Refusal e) {
            throw new SaslException(e.getMessage());
        } catch (KilnException e) {
            LoggerFactory.getLogger(PlainLogin.class).warn("A login failed: {}", e.getMessage());
            throw new SaslException("The server has failed. Its log says why.");
        }
        return new byte[0];
    }

    @Override
    public String getMechanismName() {
        return MECHANISM;
    }

    @Override
    public boolean isComplete() {
        return credential != null;
    }

    @Override
    public String getAuthorizationID() {
        return credential().caller().name();
    }

    @Override
    public byte[] unwrap(byte[] incoming, int offset, int length) {
        throw new IllegalStateException(MECHANISM + " has no layer of security");
    }

    @Override
    public byte[] wrap(byte[] outgoing, int offset, int length) {
        throw new IllegalStateException(MECHANISM + " has no layer of security");
    }

    @Override
    public @Nullable Object getNegotiatedProperty(String name) {
        return null;
    }

    @Override
    public void dispose() {}
}
