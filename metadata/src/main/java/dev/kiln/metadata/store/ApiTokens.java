package dev.kiln.metadata.store;

import dev.kiln.error.ErrorCode;
import dev.kiln.metadata.Names;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/** Users' API tokens, each known by the digest of its secret. They go with their user. */
public final class ApiTokens {
    private static final int MAX_PER_USER = 100;
    private static final String SELECT = "SELECT u.name, t.name, t.created_at, t.expires_at FROM kiln_tokens t"
            + " JOIN kiln_users u ON u.name_key = t.user_key";

    private final Database database;
    private final Clock clock;

    ApiTokens(Database database, Clock clock) {
        this.database = database;
        this.clock = clock;
    }

    /** Throws {@code NOT_FOUND} for a missing user, and {@code ALREADY_EXISTS} if they have a token of this name. */
    public TokenRecord add(String user, String name, String digest, Optional<Duration> lifetime) {
        Names.requireCreatable("token", name);
        return database.write(sql -> {
            String owner = Users.require(sql, user).name();
            List<TokenRecord> held = of(sql, owner);
            if (held.stream().anyMatch(token -> token.name().equals(name))) {
                throw ErrorCode.TOKEN_ALREADY_EXISTS.error(
                        "The user " + owner + " already has a token " + name + ". Choose another name, or revoke it.");
            }
            if (held.size() >= MAX_PER_USER) {
                throw ErrorCode.LIMIT_EXCEEDED.error("The user " + owner + " has " + MAX_PER_USER
                        + " tokens, the most that one may have. Revoke those that are not in use.");
            }
            Instant now = Instant.ofEpochMilli(clock.millis());
            Optional<Instant> end = lifetime.map(now::plus);
            sql.update(
                    "INSERT INTO kiln_tokens (digest, user_key, name, created_at, expires_at) VALUES (?, ?, ?, ?, ?)",
                    digest,
                    Names.key(owner),
                    name,
                    now.toEpochMilli(),
                    end.map(Instant::toEpochMilli).orElse(null));
            return new TokenRecord(owner, name, now, end.orElse(null));
        });
    }

    /** The user of a token that has not expired. */
    public Optional<UserRecord> userOf(String digest) {
        return database.read(sql -> {
            Optional<TokenRecord> token = sql.find(
                    SELECT + " WHERE t.digest = ? AND (t.expires_at IS NULL OR t.expires_at > ?)",
                    ApiTokens::read,
                    digest,
                    clock.millis());
            return token.isEmpty()
                    ? Optional.empty()
                    : Users.find(sql, token.get().user());
        });
    }

    /** By name. Throws {@code NOT_FOUND} for a missing user. */
    public List<TokenRecord> of(String user) {
        return database.read(sql -> of(sql, Users.require(sql, user).name()));
    }

    /** Throws {@code NOT_FOUND}. */
    public void revoke(String user, String name) {
        database.change(sql -> {
            if (sql.update("DELETE FROM kiln_tokens WHERE user_key = ? AND name = ?", Names.key(user), name) == 0) {
                throw ErrorCode.TOKEN_NOT_FOUND.error(
                        "The user " + user + " has no token " + name + ". 'kiln token list' shows those there are.");
            }
        });
    }

    private static List<TokenRecord> of(SqlRunner sql, String user) throws SQLException {
        return sql.list(SELECT + " WHERE t.user_key = ? ORDER BY t.name", ApiTokens::read, Names.key(user));
    }

    private static TokenRecord read(ResultSet row) throws SQLException {
        return new TokenRecord(
                row.getString(1),
                row.getString(2),
                Instant.ofEpochMilli(row.getLong(3)),
                row.getObject(4) == null ? null : Instant.ofEpochMilli(row.getLong(4)));
    }
}
