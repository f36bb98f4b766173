package dev.kiln.server.api;

import dev.kiln.metadata.store.ApiTokens;
import dev.kiln.metadata.store.TokenRecord;
import dev.kiln.server.access.TokenSecrets;
import dev.kiln.server.http.Access;
import dev.kiln.server.http.JsonValue;
import dev.kiln.server.http.Routes;
import dev.kiln.server.session.Backend;
import java.time.Instant;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The caller's own API tokens. */
final class TokenRoutes {
    /** The secret is there only in the answer that makes the token. */
    record Token(
            String name,
            Instant createdAt,
            @Nullable Instant expiresAt,
            @Nullable String secret) {
        static Token of(TokenRecord token, @Nullable String secret) {
            return new Token(token.name(), token.createdAt(), token.expiresAt(), secret);
        }
    }

    private final ApiTokens tokens;

    TokenRoutes(Backend backend) {
        this.tokens = backend.metastore().tokens();
    }

    void addTo(Routes routes) {
        routes.get(
                "/tokens",
                Access.USER,
                call -> call.reply(Map.of(
                        "items",
                        tokens.of(call.caller().name()).stream()
                                .map(token -> Token.of(token, null))
                                .toList())));
        routes.post("/tokens", Access.USER, call -> {
            call.identity().requireNoToken("make another");
            JsonValue body = call.body().only("name", "days");
            TokenSecrets.Issued issued = TokenSecrets.issue(
                    tokens,
                    call.caller().name(),
                    body.field("name").text(),
                    body.optional("days").map(days -> days.integer(1, TokenSecrets.MAX_DAYS)));
            call.reply(201, Token.of(issued.token(), issued.secret()));
        });
        routes.delete("/tokens", Access.USER, call -> {
            tokens.revoke(call.caller().name(), call.parameter("name"));
            call.replyNothing();
        });
    }
}
