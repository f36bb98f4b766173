package dev.kiln.server.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kiln.metadata.store.UserRecord;
import dev.kiln.server.access.Authenticator;
import dev.kiln.server.access.Caller;
import dev.kiln.server.access.Logins;
import dev.kiln.server.access.RandomTokens;
import dev.kiln.server.access.Refusal;
import io.javalin.http.Context;
import java.util.Base64;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Who made one request, by HTTP Basic, by an API token or by a session's cookie. */
public final class Identity {
    private static final String COOKIE = "kiln_session";
    private static final String CSRF_HEADER = "X-CSRF-Token";
    private static final Pattern BASIC = Pattern.compile("(?i)Basic +(\\S+)");

    private static final Pattern BEARER = Pattern.compile("(?i)Bearer +(\\S+)");

    private final Context context;
    private final Authenticator authenticator;
    private final Logins logins;
    private @Nullable UserRecord user;
    private boolean byToken;
    private Optional<Logins.Login> login = Optional.empty();

    Identity(Context context, Authenticator authenticator, Logins logins) {
        this.context = context;
        this.authenticator = authenticator;
        this.logins = logins;
    }

    public Caller caller() {
        return Caller.of(user());
    }

    /** Empty unless the request came with a session, or has started one. */
    public Optional<String> csrfToken() {
        return login.map(Logins.Login::csrfToken);
    }

    /** Checks a password, and starts a session. */
    public void logIn(String name, String password) {
        user = authenticator.verify(name, password, context.req().getRemoteAddr());
        startSession();
    }

    /** Sets the cookie of a new session for the caller, unless they came with one: that would let it live for ever. */
    public void startSession() {
        requireNoToken("start a session");
        if (login.isEmpty()) {
            login = Optional.of(logins.start(user()));
            setCookie(login.get().id());
        }
    }

    public void logOut() {
        Optional.ofNullable(context.cookie(COOKIE)).ifPresent(logins::end);
        setCookie("; Max-Age=0");
    }

    /** What a token could make would outlive it. The action completes "A token cannot". */
    public void requireNoToken(String action) {
        if (byToken) {
            throw Refusal.Reason.FORBIDDEN.because("A token cannot " + action + ". Use the user's password.");
        }
    }

    boolean isKnown() {
        return user != null;
    }

    /** A password or a token, if there is one, decides. */
    void authenticate(Routes.CookieProof proof) {
        String authorization = context.header("Authorization");
        Matcher bearer = BEARER.matcher(Objects.toString(authorization, ""));
        if (bearer.matches()) {
            user = authenticator.verifyToken(bearer.group(1));
            byToken = true;
            return;
        }
        if (authorization != null) {
            String pair = decodeBasic(authorization)
                    .filter(text -> text.contains(":"))
                    .orElseThrow(
                            () -> Refusal.Reason.UNAUTHENTICATED.because(
                                    "The Authorization header is neither Basic nor Bearer. Send a user name and a password, or a token."));
            int colon = pair.indexOf(':');
            user = authenticator.verify(
                    pair.substring(0, colon),
                    pair.substring(colon + 1),
                    context.req().getRemoteAddr());
            return;
        }
        Logins.Login found = Optional.ofNullable(context.cookie(COOKIE))
                .flatMap(logins::find)
                .orElseThrow(() -> Refusal.Reason.UNAUTHENTICATED.because(
                        "There is no session, or it has ended. Log in, or use HTTP Basic."));
        if (proof == Routes.CookieProof.TOKEN
                && !BrowserGuard.onlyReads(context)
                && !RandomTokens.same(Objects.toString(context.header(CSRF_HEADER), ""), found.csrfToken())) {
            throw Refusal.Reason.FORBIDDEN.because(
                    "The header " + CSRF_HEADER + " is missing or wrong. Send the session's csrf_token in it.");
        }
        login = Optional.of(found);
        user = found.user();
    }

    private UserRecord user() {
        return Objects.requireNonNull(user, "A route that anyone may call has no caller");
    }

    private void setCookie(String value) {
        boolean overTls = context.req().isSecure() || "https".equalsIgnoreCase(context.header("X-Forwarded-Proto"));
        context.res()
                .addHeader(
                        "Set-Cookie",
                        COOKIE + "=" + value + "; Path=/; HttpOnly; SameSite=Strict" + (overTls ? "; Secure" : ""));
    }

    private static Optional<String> decodeBasic(String authorization) {
        Matcher basic = BASIC.matcher(authorization);
        try {
            return basic.matches()
                    ? Optional.of(new String(Base64.getDecoder().decode(basic.group(1)), UTF_8))
                    : Optional.empty();
        } catch (IllegalArgumentException e) {
            return Optional.empty();
        }
    }
}
